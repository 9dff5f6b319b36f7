// Finishes a chart's options with what JSON cannot hold, and with what depends on the width and the theme.
// A point's value is x and y, and then perhaps its cell and the ends of its interval.

import { bytes, number } from "data";
import { palette, themed } from "theme";

export const hasRows = (kind) => ["bars", "costs", "shares", "stages", "waterfall"].includes(kind);

const least = (values) => values.reduce((a, b) => Math.min(a, b));
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

function nameAxis(axis, gap, formatter) {
  const { ink, grid, minorGrid } = palette();
  Object.assign(axis, {
    nameLocation: "middle",
    nameGap: gap,
    nameTextStyle: { color: ink },
    // A label's padding keeps it from its neighbours only if the label has a background.
    axisLabel: { color: ink, hideOverlap: true, margin: 14, padding: [0, 3], backgroundColor: "#0000", formatter },
    splitLine: { lineStyle: { color: grid } },
    minorSplitLine: { ...axis.minorSplitLine, lineStyle: { color: minorGrid } },
  });
}

// Spans a logarithmic axis over whole powers of ten, so that every tick is round.
function spanDecades(axis, values) {
  const low = Math.floor(Math.log10(least(values.filter((value) => value > 0))) + 1e-9);
  const high = Math.max(low + 1, Math.ceil(Math.log10(greatest(values)) - 1e-9));
  Object.assign(axis, { min: 10 ** low, max: 10 ** high, interval: 1 });
}

const coordinates = (options, ...places) => options.series.flatMap((series) => series.data.flatMap((point) => places.map((i) => point.value[i] ?? 0)));

function finishHeights(options) {
  const [y] = options.yAxis;
  const heights = coordinates(options, 1, 3, 4);
  if (y.type === "log") {
    spanDecades(y, heights);
    Object.assign(y, { minorTick: { show: true, splitNumber: 9 }, minorSplitLine: { show: true } });
    nameAxis(y, 24 + 7 * Math.max(number(y.max).length, number(y.min).length), number);
  } else {
    // Leaves room for the longest label that the axis can get.
    nameAxis(y, 24 + 7 * Math.max(5, number(Math.ceil(2 * greatest(heights))).length), number);
  }
  options.grid = { left: y.nameGap + 20, right: 28, top: 14, bottom: 54 };
  const bars = options.series.filter((series) => series.type === "bar").length;
  options.series.push(...options.series.flatMap((series, place) => whiskers(series, place, bars, y.min ?? 0)));
}

// Returns a line between two points, with a short stroke across each end.
function whisker([x1, y1], [x2, y2], stroke) {
  const [dx, dy] = x1 === x2 ? [3, 0] : [0, 3];
  const end = (x, y) => [
    [x - dx, y - dy],
    [x + dx, y + dy],
  ];
  return { type: "polyline", shape: { points: [...end(x1, y1), [x1, y1], [x2, y2], ...end(x2, y2)] }, style: { stroke, fill: "none" } };
}

function whiskers(series, place, bars, bottom) {
  const gaps = { barGap: "15%", barCategoryGap: "25%" };
  Object.assign(series, { symbolSize: series.data.length > 50 ? 3 : 8, showSymbol: true, showAllSymbol: true, encode: { x: 0, y: 1 } }, bars && gaps);
  series.lineStyle = { ...series.lineStyle, width: 1.5 };
  const data = series.data.map((point) => point.value).filter(([, , , low, high]) => high > low);
  const renderItem = (_, api) => {
    const [[centre, low], [, high]] = [3, 4].map((end) => api.coord([api.value(0), Math.max(bottom, api.value(end))]));
    const x = centre + (bars ? api.barLayout({ count: bars, ...gaps })[place].offsetCenter : 0);
    return whisker([x, low], [x, high], bars ? palette().strong : series.itemStyle.color);
  };
  return data.length ? [{ type: "custom", name: series.name, silent: true, z: 3, encode: { x: 0, y: [3, 4] }, data, renderItem }] : [];
}

// How the names of a chart's rows are set, at a width. A row is as high as the longest takes.
function rowLabels(names, width) {
  const room = Math.min(260, Math.round(0.36 * width));
  const longest = 2 + greatest(names.map((name) => name.length)); // with a finding's mark
  if (6.6 * longest <= room) {
    return { height: 21, style: {} };
  }
  const lines = Math.min(5, Math.ceil((7 * longest) / room));
  const style = { width: room, height: 12 * lines, fontSize: 10, lineHeight: 12, overflow: "break", lineOverflow: "truncate" };
  return { height: Math.max(21, 6 + 12 * lines), style };
}

export function heightOf(kind, options, width) {
  if (!hasRows(kind)) {
    return { time: 240, delay: 220 }[kind] ?? 340;
  }
  const names = options.yAxis[0].data;
  const row = Math.max(rowLabels(names, width).height, kind === "costs" ? 36 : 0);
  return (kind === "waterfall" ? 110 : 70) + names.length * row;
}

function finishRows(options, width) {
  nameAxis(options.xAxis[0], 34, number);
  options.yAxis.forEach((axis, i) => {
    Object.assign(axis, { axisTick: { show: false }, axisLine: { show: false } });
    axis.axisLabel = { color: palette().ink, interval: 0, ...(i === 0 && rowLabels(axis.data, width).style) };
  });
  options.grid = { left: 8, right: 8, top: 6, bottom: 26, containLabel: true };
}

// Writes into each piece of a bar that has room for it.
function labelPieces(options, width, text) {
  const room = (value) => (0.55 * width * value) / options.xAxis[0].max;
  for (const series of options.series) {
    series.label = { show: true, fontSize: 11, formatter: (piece) => (room(piece.value) >= 6 + 6.5 * text(piece).length ? text(piece) : "") };
  }
}

// Each kind of chart has a function here. It gets the options, the width and the bounds of the rows.
const finishers = {
  steps(options) {
    finishHeights(options);
    nameAxis(options.xAxis[0], 34);
  },
  time(options) {
    finishHeights(options);
    nameAxis(options.xAxis[0], 34, number);
  },
  size(options) {
    const [x] = options.xAxis;
    const measured = [...new Set(coordinates(options, 0))].sort((a, b) => a - b);
    finishHeights(options);
    nameAxis(x, 34, bytes);
    Object.assign(x, { min: measured[0] / 1.5, max: measured.at(-1) * 1.5, axisTick: { customValues: measured } });
    x.axisLabel.customValues = measured;
    x.splitLine.show = false;
  },
  cpu(options) {
    finishers.time(options);
    options.xAxis[0].boundaryGap = [0, "4%"];
  },
  delay(options) {
    spanDecades(options.xAxis[0], coordinates(options, 0));
    nameAxis(options.xAxis[0], 34, number);
    nameAxis(options.yAxis[0], 44, number);
    options.grid = { left: 64, right: 44, top: 14, bottom: 54 };
  },
  bars(options, width, bounds) {
    finishRows(options, width);
    options.xAxis[0].axisLabel.showMaxLabel = false;
    const data = bounds.map(([low, high], row) => [low, high, row]).filter(([low, high]) => high > low);
    const renderItem = (_, api) => whisker(...[0, 1].map((end) => api.coord([api.value(end), api.value(2)])), palette().strong);
    options.series.push({ type: "custom", silent: true, z: 3, encode: { x: [0, 1], y: 2 }, data, renderItem });
  },
  shares(options, width) {
    finishRows(options, width);
    labelPieces(options, width, ({ value }) => value.toFixed(0));
  },
  stages(options, width) {
    finishRows(options, width);
    options.xAxis[0].axisLabel.showMaxLabel = false;
    labelPieces(options, width, ({ value }) => number(Number(value.toPrecision(2))));
  },
  costs(options, width) {
    finishRows(options, width);
    options.xAxis[0].axisLabel.showMaxLabel = false;
    labelPieces(options, width, ({ seriesName }) => seriesName);
  },
  waterfall(options, width) {
    finishRows(options, width);
    options.xAxis[0].axisLabel.showMaxLabel = false;
    options.grid.top = 40;
    const { strong: color } = palette();
    const lines = options.series.at(-1).markLine ?? { data: [] };
    Object.assign(lines, { symbol: "none", silent: true, lineStyle: { color, width: 1.5 } });
    // Two lines can lie close together, so each label has a height of its own.
    lines.data.forEach((line, i) => {
      line.label = { position: "start", distance: 4 + 16 * (i % 2), color, formatter: () => `${line.name}: ${number(line.xAxis)}` };
    });
  },
};

export function finish(kind, options, width, bounds) {
  for (const { itemStyle } of options.series.flatMap((series) => [series, ...series.data])) {
    if (itemStyle?.color) {
      itemStyle.color = themed(itemStyle.color);
    }
  }
  finishers[kind](options, width, bounds);
}

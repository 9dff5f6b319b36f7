package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rxelab/charts"
	"rxelab/internal/check/verdict"
	"rxelab/internal/wholefile"
	"rxelab/lab/findings"
	"rxelab/lab/results"
)

const reportFile = "report.html"

// The formats of a report.
const html, markdown, plainText = "html", "markdown", "text"

func reportCommand() *cobra.Command {
	var output string
	format := html
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Draw one report from stored results",
		Args:  cobra.MinimumNArgs(1),
		RunE: work(abandonable(func(command *cobra.Command, args []string) error {
			if format == plainText {
				text, err := mailOf(args)
				if err != nil {
					return err
				}
				return writeText(command, output, []byte(text))
			}
			folders, err := loadFolders(args)
			if err != nil {
				return err
			}
			if format == markdown {
				return writeMarkdown(command, output, folders)
			}
			if strings.EqualFold(filepath.Ext(output), ".md") && !command.Flags().Changed("format") {
				command.PrintErrf("%s will hold HTML. For Markdown, add --format markdown.\n", output)
			}
			if len(args) == 1 {
				output = cmp.Or(output, filepath.Join(args[0], reportFile))
			}
			return writeReport(command, cmp.Or(output, reportFile), folders...)
		})),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the file to write (default report.html in DIR, or here if there are several)")
	choiceFlag(command.Flags(), &format, "format", "html, markdown, or text, which is a patch's verdict for a mail; the last two go to standard output unless -o names a file", html, markdown, plainText)
	return command
}

func loadFolders(dirs []string) ([]*results.Folder, error) {
	folders := make([]*results.Folder, len(dirs))
	for i, dir := range dirs {
		if verdict.IsIn(dir) {
			return nil, fmt.Errorf("%s holds a check and no sweep: only `rxelab report --format text` takes it", dir)
		}
		var err error
		if folders[i], err = results.Load(dir); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

// writeReport saves the report, and prints its findings and its path.
func writeReport(command *cobra.Command, path string, folders ...*results.Folder) error {
	found, err := saveReport(command, path, folders...)
	if command.Name() != "tune" { // The tuner has printed its own answer.
		printAnswers(command.OutOrStdout(), found, path)
	}
	if err == nil {
		fmt.Fprintln(command.OutOrStdout(), "Report:", path)
	}
	return err
}

// saveReport writes the report. It returns the findings even if the file cannot be written.
func saveReport(command *cobra.Command, path string, folders ...*results.Folder) ([]findings.Finding, error) {
	var page bytes.Buffer
	found, err := charts.Write(&page, folders...)
	if err != nil {
		return nil, fmt.Errorf("draw the report: %w", err)
	}
	if !charts.Offline() {
		command.PrintErrln("This rxelab was built without ECharts, so its reports load that from the network. `make build` embeds it.")
	}
	return found, wholefile.Write(path, page.Bytes())
}

func writeMarkdown(command *cobra.Command, path string, folders []*results.Folder) error {
	var text bytes.Buffer
	if err := charts.WriteMarkdown(&text, folders...); err != nil {
		return err
	}
	return writeText(command, path, text.Bytes())
}

// writeText writes to standard output if no file is named.
func writeText(command *cobra.Command, path string, text []byte) error {
	if path != "" {
		return wholefile.Write(path, text)
	}
	_, err := command.OutOrStdout().Write(text)
	return err
}

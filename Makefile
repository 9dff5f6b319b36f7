export CGO_ENABLED := 0
# The seed of the property tests. 0 draws a new one each time.
export RAPID_SEED ?= 1

PREFIX ?= /usr/local

ECHARTS := charts/echarts/dist
LINTER  := bin/golangci-lint-v2.15.0
WEB     := .ci/web/node_modules
NEED    := .ci/need

# The Debian packages behind each target. One is asked for only if its file is missing.
# .ci/packages has their names for dnf and pacman.
QEMU_ARM64 := qemu-system-arm:qemu-system-aarch64
QEMU_NEEDS := $(if $(wildcard /usr/libexec/qemu-kvm),,$(if $(filter aarch64,$(shell uname -m)),$(QEMU_ARM64),qemu-system-x86:qemu-system-x86_64))
KEY_NEEDS := $(if $(RXELAB_KEYRING),,debian-archive-keyring:/usr/share/keyrings/debian-archive-keyring.gpg)
# Other systems than Debian learn of a mirror from debootstrap.
MIRROR_NEEDS := $(if $(RXELAB_MIRROR)$(shell grep -sx ID=debian /etc/os-release),,debootstrap:debootstrap)
RUN_NEEDS := $(QEMU_NEEDS) $(KEY_NEEDS) $(MIRROR_NEEDS)
VERBS_NEEDS := ibverbs-utils:ibv_rc_pingpong ibverbs-providers:/etc/libibverbs.d/rxe.driver
PROGRAM_NEEDS := perftest:ib_send_bw iperf3:iperf3 libfabric-bin:fi_pingpong rdmacm-utils:rstream fio:fio
# The headers of the kernels 6.1 and 6.12 name gcc-12.
BUILDER_NEEDS := gcc:cc gcc-12:gcc-12 binutils:objcopy patch:patch pahole:pahole xz-utils:xz libelf1:/usr/share/doc/libelf1
KERNEL_NEEDS := flex:flex bison:bison bc:bc libelf-dev:/usr/include/libelf.h
TEST_NEEDS := $(RUN_NEEDS) $(VERBS_NEEDS) $(BUILDER_NEEDS) libc6-dev:/usr/include/stdio.h linux-libc-dev:/usr/include/rdma/rdma_user_rxe.h \
	iproute2:ip nftables:nft chromium:chromium firefox-esr:firefox poppler-utils:pdftotext kmod:rmmod ethtool:ethtool sudo:sudo openssh-client:ssh openssh-server:sshd \
	$(PROGRAM_NEEDS) tcpdump:tcpdump iputils-ping:ping ucx-utils:ucx_perftest librdmacm-dev:/usr/include/rdma/rdma_cma.h
SLOW_NEEDS := $(TEST_NEEDS) zip:zip unzip:unzip wine64:/usr/lib/wine/wine64 iptables:iptables nvme-cli:nvme tshark:tshark netpipe-openmpi:NPopenmpi git:git debootstrap:debootstrap mmdebstrap:mmdebstrap linux-perf:perf $(KERNEL_NEEDS)
DRIVER_NEEDS := $(TEST_NEEDS) $(KERNEL_NEEDS) git:git perl:/usr/share/doc/perl python3-pyverbs:/usr/share/doc/rdma-core/tests
# vagrant/box asks for its own, but could not install them where the tests run it.
VAGRANT_NEEDS := $(RUN_NEEDS) git:git iproute2:ip openssh-client:ssh dnsmasq-base:dnsmasq vagrant:vagrant \
	vagrant-libvirt:/usr/share/doc/vagrant-libvirt libvirt-daemon-system:/etc/libvirt/qemu.conf \
	debootstrap:debootstrap wget:wget gpgv:gpgv qemu-utils:qemu-img
BENCH_NEEDS := $(RUN_NEEDS) $(VERBS_NEEDS) $(BUILDER_NEEDS) perftest:ib_send_bw iperf3:iperf3 chromium:chromium fio:fio $(KERNEL_NEEDS) git:git libisal-dev:/usr/include/isa-l/crc.h
BUILD_NEEDS := $(if $(wildcard $(ECHARTS)),,npm:npm)

.PHONY: build install dist box demo test test-slow test-arm64 test-driver test-vagrant soak lint bench generate clean run-needs test-needs slow-needs driver-needs bench-needs
.NOTPARALLEL:

build: $(ECHARTS)
	go build -trimpath -o bin/rxelab ./cmd/rxelab

install: build
	packaging/install "$(DESTDIR)$(PREFIX)"

dist: build
	@$(NEED) zip:zip
	packaging/dist dist

box:
	vagrant/box --libvirt vagrant/rxelab.box --virtualbox vagrant/rxelab-virtualbox.box

demo: run-needs build
	bin/rxelab demo --again

test: test-needs lint build
	go test ./...
	.ci/in-guests 6.12
	.ci/in-guests 6.1 -run '^(TestGuest|TestPairAttribution)'
	go test -count=1 -timeout 30m -tags boot -run '^TestBoot' ./e2e

lint: $(LINTER) $(WEB)
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet -tags guest,pair,boot,slow,vagrant,bench,driver ./...
	GOARCH=arm64 go build -o /dev/null ./cmd/rxelab
	GOOS=windows go build -o /dev/null ./cmd/rxelab
	$(LINTER) run
	$(WEB)/.bin/biome ci --error-on-warnings biome.json charts/assets

test-slow: slow-needs build
	.ci/in-guests 6.1
	.ci/in-guests latest
	go test -count=1 -timeout 8h -v -tags slow -run '^TestSlow' ./e2e

test-arm64: export RXELAB_GUEST_EXECUTABLE := $(CURDIR)/bin/arm64/rxelab
test-arm64: export RXELAB_GUEST_ROOT := $(CURDIR)/bin/arm64/root
test-arm64: run-needs build bin/arm64/root
	@$(NEED) $(QEMU_ARM64)
	GOARCH=arm64 go build -trimpath -o bin/arm64/rxelab ./cmd/rxelab
	.ci/in-guests 6.12 -run '^(TestGuest|Example)'
	go test -count=1 -timeout 30m -v -tags slow -run '^TestArm64' ./e2e

bin/arm64/root:
	@$(NEED) mmdebstrap:mmdebstrap
	.ci/debian-root $@ trixie arm64 bash dash coreutils iproute2 ibverbs-utils ibverbs-providers

test-driver: driver-needs build
	go test -count=1 -timeout 8h -v -tags driver -run '^TestDriver' ./e2e ./rxe/driver

test-vagrant: build
	@$(NEED) $(VAGRANT_NEEDS)
	go test -count=1 -timeout 1h -v -tags vagrant -run '^TestVagrant' ./e2e

soak: slow-needs build
	go test -count=1 -timeout 3h -v -tags slow -run '^TestSoak' ./e2e

bench: bench-needs build
	go test -count=1 -p 1 -timeout 4h -tags bench -run '^$$' -bench . -benchtime 1x ./e2e ./charts ./rxe/driver

generate:
	@$(NEED) clang:clang llvm:llvm-strip libbpf-dev:/usr/include/bpf/bpf_helpers.h
	go generate ./...

clean:
	rm -rf bin dist $(ECHARTS) $(WEB)

run-needs:
	@$(NEED) $(BUILD_NEEDS) $(RUN_NEEDS)

test-needs:
	@$(NEED) $(BUILD_NEEDS) $(TEST_NEEDS)

slow-needs:
	@$(NEED) $(BUILD_NEEDS) $(SLOW_NEEDS)

driver-needs:
	@$(NEED) $(BUILD_NEEDS) $(DRIVER_NEEDS)

bench-needs:
	@$(NEED) $(BUILD_NEEDS) $(BENCH_NEEDS)

$(ECHARTS): charts/echarts/package-lock.json
	@$(NEED) npm:npm
	cd charts/echarts && npm ci && rm -rf dist && cd node_modules && mkdir kept && \
		cp echarts/dist/echarts.min.js echarts/LICENSE echarts/NOTICE echarts/licenses/LICENSE-d3 kept && \
		cp zrender/LICENSE kept/LICENSE-zrender && mv kept ../dist
	rm -rf charts/echarts/node_modules

$(WEB): .ci/web/package-lock.json
	@$(NEED) npm:npm
	cd .ci/web && npm ci

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER:bin/golangci-lint-%=%)
	mv bin/golangci-lint $@

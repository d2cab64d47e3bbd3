# `make film` and `make test` need only Rust: they install the rest on Debian and Ubuntu, and name it elsewhere.

# Tests that need more than a bare clone are marked `ignore`, so that plain `cargo test` passes anywhere.
# `make test` includes them, less those whose names hold a word of SKIP, and ends by saying what it left out.
ifeq ($(wildcard ../shared),)
SKIP += shared::
SKIP_NOTES += 'the tests that need ../shared, which is absent'
endif
# `test-hardware` runs these.
SKIP += ::traced_paths_
ifeq ($(shell command -v micromamba),)
SKIP_NOTES += 'most tests of the hardware path, whose driver needs micromamba to install'
else
TEST_HARDWARE = $(MAKE) --no-print-directory test-hardware
endif
ifndef CI
SKIP += ::slow_
SKIP_NOTES += 'the slow tests, which run with CI=true'
ifeq ($(shell command -v openjd),)
SKIP += ::openjd_
SKIP_NOTES += 'the test that needs openjd-cli, which is not installed'
endif
endif

# GitHub shows a line with this prefix on the run's summary page.
NOTE_PREFIX = $(if $(GITHUB_ACTIONS),::warning::)

.PHONY: film wheel test test-tools test-hardware lint docs tools

film: tools
	cargo run --release --locked -- render timelines/pendulums.toml --video output/pendulums.mp4

wheel:
	python3 -m venv target/python
	target/python/bin/pip install --quiet maturin
	target/python/bin/maturin build --release --locked --strip --bindings bin

# The window is tested on a display of its own, and OpenGL through EGL. GDAL is the oracle for rasters.
test-tools: PACKAGES += gdal-bin xvfb xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libegl1 libgl1-mesa-dri
test-tools: PACKAGES += fonts-dejavu-core fonts-noto-color-emoji fonts-tlwg-loma-ttf fonts-wqy-microhei
test-tools: tools

test: test-tools
	cargo test --locked --no-fail-fast -- --include-ignored $(addprefix --skip ,$(SKIP))
	$(TEST_HARDWARE)
	@$(if $(SKIP_NOTES),printf '$(NOTE_PREFIX)Skipped %s.\n' $(SKIP_NOTES))

# A recent lavapipe has ray queries, and compiles the path tracer in seconds. In CI, every test of a picture takes that path too.
LAVAPIPE = $(CURDIR)/target/lavapipe
test-hardware: export VK_ICD_FILENAMES = $(LAVAPIPE)/share/vulkan/icd.d/lvp_icd.$(shell uname -m).json
test-hardware: $(LAVAPIPE)
	RUSHES_TEST_TRACER=compute cargo test --locked --lib --test program -- --include-ignored ::traced_paths_ $(if $(CI),render::tests::)
	RUSHES_TEST_TRACER=ray-queries cargo test --locked --lib -- --include-ignored render::hardware::

$(LAVAPIPE):
	micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge 'mesa-lavapipe>=26'

# Each distinct set of features checks the dependencies again, so there are only two: with none, and with all.
lint:
	cargo fmt --check
	cargo check --locked --no-default-features
	cargo clippy --locked --all-targets -- --deny warnings

docs:
	RUSHES_WRITE_DOCS=1 cargo test --locked --test program the_reference

# A C++ compiler builds the mesh simplifier.
PACKAGES = libvulkan1 mesa-vulkan-drivers ffmpeg g++

tools:
	@if command -v apt-get >/dev/null; then \
		missing=; \
		for package in $(PACKAGES); do \
			command -v $$package >/dev/null \
				|| dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' \
				|| missing="$$missing $$package"; \
		done; \
		[ -z "$$missing" ] && exit; \
		echo "Installing$$missing"; \
		[ "$$(id -u)" = 0 ] || sudo=sudo; \
		$$sudo apt-get update && \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing; \
	else \
		for program in ffmpeg c++; do \
			command -v $$program >/dev/null || { echo "Please install $$program." >&2; exit 1; }; \
		done; \
		[ "$$(uname)" != Linux ] || echo "With no GPU, rushes needs the Vulkan loader and Mesa's lavapipe." >&2; \
	fi

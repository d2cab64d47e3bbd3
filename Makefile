# `make film` and `make test` need only Rust: they install the rest on Debian and Ubuntu, and name it elsewhere.

# Tests that need more than a bare clone show as ignored where it is absent.
ifneq ($(wildcard ../shared/data),)
OPTIONAL_TESTS += shared::
endif
ifneq ($(shell command -v openjd),)
OPTIONAL_TESTS += openjd_
endif
ifdef CI
OPTIONAL_TESTS = shared:: openjd_ slow_
endif

.PHONY: film test lint docs tools

film: tools
	cargo run --release --locked -- render timelines/pendulums.toml --video output/pendulums.mp4

# The window is tested on a display of its own, and OpenGL through EGL.
test: PACKAGES += xvfb xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libegl1 libgl1-mesa-dri
test: tools
	cargo test --locked
	$(if $(OPTIONAL_TESTS),cargo test --locked --test program -- --ignored $(OPTIONAL_TESTS))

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

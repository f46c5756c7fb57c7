# `make demo` and `make test` need only Linux and Rust. The other targets get their tools from scripts/tools.sh.

CARGO_TARGET_DIR ?= $(CURDIR)/target
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/codemode
TOOLS ?= $(CACHE)/tools
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Only the last link differs, so the tests and the image share one build.
STATIC := $(if $(wildcard $(shell cc -print-file-name=libc.a)),-C target-feature=+crt-static)
BIN := target/release/codemode
NODE_TEST := node --test --test-concurrency=1 --test-reporter=spec

export CARGO_TARGET_DIR TOOLS
export PATH := $(TOOLS)/bin:$(CURDIR)/tests/node_modules/.bin:$(PATH)

.NOTPARALLEL:
.PHONY: v8 build demo test tools lint generate image e2e clients data corpus eval bench soak fuzz dist install-test

v8:
	@scripts/v8/provide.sh

build: v8
	cargo rustc --locked --release --package codemode --bin codemode -- $(STATIC)
	@[ "$(CARGO_TARGET_DIR)/release/codemode" -ef $(BIN) ] || install -C -D "$(CARGO_TARGET_DIR)/release/codemode" $(BIN)

demo: build
	@$(BIN) demo

test: build
	cargo test --locked --release --workspace --no-fail-fast

tools:
	@scripts/tools.sh

lint: v8 tools
	cargo fmt --all --check
	cargo clippy --locked --release --workspace --all-targets -- -D warnings
	cp Cargo.lock fuzz/ && cd fuzz && cargo fmt --check && cargo clippy --release -- -D warnings
	cargo deny --locked check --hide-inclusion-graph licenses bans sources
	tsc --checkJs --noEmit --project sandbox/js
	eslint --config tests/eslint.config.mjs --max-warnings 0 sandbox/js tests
	ruff check --no-cache --quiet scripts tests/clients
	shellcheck .ci/run $$(git ls-files '*.sh')
	actionlint
	helm lint --strict charts/codemode
	helm template codemode charts/codemode --namespace codemode-system | cmp - deploy/codemode.yaml

generate: build tools
	$(BIN) generate crd | tee charts/codemode/files/crd.yaml >crds/codemodeapis.yaml
	$(BIN) generate reference >docs/codemodeapi.md
	helm template codemode charts/codemode --namespace codemode-system >deploy/codemode.yaml

image: build
	scripts/image.sh

e2e: tools
	tests/e2e/run.sh

clients: build tools
	$(NODE_TEST) tests/clients/*.test.mjs

data: build tools
	$(NODE_TEST) tests/data/*.test.mjs

corpus: build tools
	node tests/data/corpus.mjs $(if $(EVERY),--every $(EVERY))

eval: build tools
	node tests/data/eval.mjs

bench: build tools
	node tests/bench/compare.mjs
	node tests/bench/wide.mjs

soak: build tools
	node tests/bench/soak.mjs

fuzz: v8
	fuzz/run.sh $(or $(SECONDS_EACH),600)

dist: build tools
	scripts/dist.sh $(VERSION)

install-test: dist
	tests/install.sh $(VERSION)

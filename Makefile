.PHONY: demo test lint

demo:
	scripts/install-dependencies.sh run
	cargo run --release --locked --quiet -- gen examples/charger.c -o target/demo
	cc target/demo/test_charger.c -o target/demo/test_charger -lm
	target/demo/test_charger

test:
	scripts/install-dependencies.sh test
	cargo test --workspace --locked

lint:
	scripts/install-dependencies.sh lint
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/*.sh
	target/lint/bin/ruff check bench
	target/lint/bin/mypy --strict --cache-dir target/lint/cache bench

export CGO_ENABLED := 0
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/python/bin:$(PATH)

.PHONY: run build deps test lint cross
.NOTPARALLEL:

run: build
	@./belay

build:
	go build -trimpath -ldflags '-s -w' -o belay ./cmd/belay

deps:
	scripts/deps

# Tests on real terminals and servers are given a second try, and the summary names any that needed it.
test:
	gotestsum --format pkgname --rerun-fails=2 --rerun-fails-max-failures=8 --packages ./... -- -timeout 12m

lint:
	golangci-lint run ./...
	e2e/clients/lint

cross:
	GOOS=windows GOARCH=amd64 go vet ./cmd/...
	GOOS=darwin GOARCH=arm64 go vet ./cmd/...

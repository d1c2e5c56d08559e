#!/usr/bin/env bash
# Packs bin/braid, ONNX Runtime and all their licences into dist/braid-OS-ARCH.tar.gz.
set -euo pipefail
name=braid-$(go env GOOS)-$(go env GOARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/$name
mkdir -p "$out/licenses/onnxruntime" dist
cp -R bin/braid README.md CHANGELOG.md LICENSE docs examples "$out"

version=$(sed -n 's/^const Version = "\(.*\)"/\1/p' internal/onnx/library.go)
python3 -m pip install --quiet --no-deps --only-binary=:all: --target "$work/wheel" "onnxruntime==$version"
cp "$work"/wheel/onnxruntime/capi/libonnxruntime.*"$version"* "$out"
cp "$work"/wheel/onnxruntime/{LICENSE,ThirdPartyNotices.txt} "$out/licenses/onnxruntime"

go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/braid | sort -u | while read -r module folder; do
	mkdir -p "$out/licenses/$module"
	find "$folder" -maxdepth 1 -type f \( -iname '*licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec install -m 644 {} "$out/licenses/$module" \;
done
install -m 644 "$(go env GOROOT)/LICENSE" "$out/licenses/go"
tar -czf "dist/$name.tar.gz" -C "$work" "$name"
echo "dist/$name.tar.gz"

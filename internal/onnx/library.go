// Package onnx loads ONNX Runtime, and writes the graphs that braid runs on it.
package onnx

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/braid/braid/internal/hub"
)

// Version is the release of ONNX Runtime that braid fetches. It must be no
// older than the C API that the Go binding asks for.
const Version = "1.31.1"

// wheelBytes is about how much pip fetches.
const wheelBytes = 25e6

// A build is the shared library in Microsoft's wheel for one platform.
type build struct{ platform, file, sha256 string }

var builds = map[string]build{
	"linux/amd64": {
		"manylinux_2_28_x86_64", "libonnxruntime.so." + Version,
		"fc44112fbe06d7d689c57e11d3862031f64711007e4ee020f8eed5185fd2c1d3",
	},
	"linux/arm64": {
		"manylinux_2_28_aarch64", "libonnxruntime.so." + Version,
		"8aa3b76b28c778a2b1dd660d34161adb1d508c9ccd04ff9dc80e26eca5df8467",
	},
	"darwin/arm64": {
		"macosx_14_0_arm64", "libonnxruntime." + Version + ".dylib",
		"d586cbe89effc085a09d3341b3cfbd5c322517f9d397aeb20814af21433f2b36",
	},
}

var loading sync.Mutex

// Load starts the runtime, once for the process. It takes the library from path
// if given, else from beside the executable, else from the cache, which it fills on first use.
func Load(ctx context.Context, path string, progress hub.Progress) error {
	loading.Lock()
	defer loading.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	if path == "" {
		var err error
		if path, err = findLibrary(ctx, progress); err != nil {
			return fmt.Errorf("get ONNX Runtime %s: %w; install Python 3 with pip, or give the library's path in --onnxruntime", Version, err)
		}
	}
	// Official builds report to Microsoft unless this is set before they start.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("load ONNX Runtime (%s or later): %w", Version, err)
	}
	return nil
}

func findLibrary(ctx context.Context, progress hub.Progress) (string, error) {
	if self, err := os.Executable(); err == nil {
		for _, pattern := range []string{"libonnxruntime.so*", "libonnxruntime.*dylib"} {
			if beside, _ := fs.Glob(os.DirFS(filepath.Dir(self)), pattern); len(beside) > 0 {
				return filepath.Join(filepath.Dir(self), beside[0]), nil
			}
		}
	}
	b, ok := builds[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("no package is known for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "braid", "onnxruntime", b.platform, b.file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, finish := progress.Start("ONNX Runtime "+Version, 0, wheelBytes)
	defer finish()
	return path, b.fetch(ctx, path)
}

func (b build) fetch(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Naming the Python version keeps the checksum the same whichever Python runs pip.
	pip := exec.CommandContext(ctx, "python3", "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:",
		"--python-version=3.12", "--platform="+b.platform, "--dest=.", "onnxruntime=="+Version)
	pip.Dir = scratch
	if output, err := pip.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("pip download: %w %s", err, lines[len(lines)-1])
	}
	library, err := b.unpack(scratch)
	if err != nil {
		return err
	}
	unpacked := filepath.Join(scratch, b.file)
	if err := os.WriteFile(unpacked, library, 0o644); err != nil {
		return err
	}
	return os.Rename(unpacked, path)
}

// unpack returns the library from the wheel in a folder, if it is the one expected.
func (b build) unpack(folder string) ([]byte, error) {
	wheels, _ := fs.Glob(os.DirFS(folder), "*.whl")
	if len(wheels) != 1 {
		return nil, errors.New("pip left no wheel")
	}
	wheel, err := zip.OpenReader(filepath.Join(folder, wheels[0]))
	if err != nil {
		return nil, err
	}
	defer wheel.Close()
	library, err := fs.ReadFile(wheel, "onnxruntime/capi/"+b.file)
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(library); hex.EncodeToString(sum[:]) != b.sha256 {
		return nil, fmt.Errorf("the library's SHA-256 is %x, not %s", sum, b.sha256)
	}
	return library, nil
}

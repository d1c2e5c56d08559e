// Package shareddata finds the public data sets that some tests read. They are not part of the repository.
package shareddata

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns a path in the folder that BRAID_TEST_DATA names, by default
// shared/data beside the checkout. Without that folder the test is skipped, or fails under CI.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	root := cmp.Or(os.Getenv("BRAID_TEST_DATA"), filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "data"))
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("the data sets are missing: %v", err)
		}
		t.Skipf("the data sets are not in %s", root)
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

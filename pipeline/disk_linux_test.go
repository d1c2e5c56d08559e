package pipeline_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline"
)

func TestAFullDiskIsNamedAndTheIndexRecovers(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("cannot make a small disk: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	r := newRig(t, func(c *pipeline.Config) { c.Folder = filepath.Join(disk, "index") })
	r.put(doc("first", "document before"))
	filler := filepath.Join(disk, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 8<<20), 0o600), syscall.ENOSPC)

	err := r.Wait(r.ctx, r.send(numbered(100)...))
	require.ErrorContains(t, err, "no space left on device")
	require.Equal(t, api.Unavailable, api.CodeOf(err))

	r.fake.Take()
	require.NoError(t, os.Remove(filler))
	r.eventually("the index recovers", func() bool { return r.Wait(r.ctx, r.last) == nil })
	require.Equal(t, 101, r.settle().Documents)
	require.Empty(t, r.check(false))
	require.Empty(t, r.fake.Take())
}

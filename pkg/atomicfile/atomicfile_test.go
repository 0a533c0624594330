package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/pkg/atomicfile"
)

func TestAFailedWriteLeavesTheOldContentAndNothingElse(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "file"), errors.New("the disk is full")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	require.ErrorIs(t, atomicfile.Replace(path, 0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, full)
	}), full)

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "old", string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestTheCopyOfTheBinaryRunsAlsoAfterARename(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.WriteFile(path, []byte("older"), 0o600))
	require.NoError(t, atomicfile.CopySelf(path))
	require.NoError(t, atomicfile.Rename(path, path+"-moved"))
	listed, err := exec.Command(path+"-moved", "-test.list=.").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), t.Name())
}

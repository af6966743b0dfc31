//go:build unix

package modelfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestSaveKeepsTheOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chown(path, 1234, 5678)); err != nil {
		t.Skip("only root can give a file away")
	}
	if err := Save(path, writes("new", nil)); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 1234 || owner.Gid != 5678 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file belongs to %d:%d, with mode %v", owner.Uid, owner.Gid, info.Mode())
	}
}

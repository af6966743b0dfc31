//go:build unix

package modelfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives f the owner and group of the old file. Only root may give a file away,
// so a failure is an error only if it changes who can read the file.
func keepOwner(f *os.File, old fs.FileInfo) error {
	was := old.Sys().(*syscall.Stat_t)
	refused := cmp.Or(f.Chown(-1, int(was.Gid)), f.Chown(int(was.Uid), -1))
	if refused == nil {
		return nil
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	now := info.Sys().(*syscall.Stat_t)
	groupReads, othersRead := old.Mode()&0o040 != 0, old.Mode()&0o004 != 0
	if othersRead || groupReads && now.Gid == was.Gid || !groupReads && now.Uid == was.Uid {
		return nil
	}
	return errors.New("a new file could not have the old one's owner and group, who would be locked out")
}

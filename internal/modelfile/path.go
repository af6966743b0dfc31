package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Load passes the file at path to read, and names the path in any error.
func Load(path string, read func(io.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := read(f); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Save replaces the file at path with what write writes, or leaves it as it
// was. It follows a symbolic link and keeps the old file's owner and permissions.
func Save(path string, write func(io.Writer) error) error {
	err := replace(path, write)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // its path may be the temporary file's
	}
	if err != nil {
		return &fs.PathError{Op: "save", Path: path, Err: err}
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	permissions := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.Mode().IsRegular():
		permissions = 0o600 // until it has the old file's group
	default: // a pipe or a device must not be renamed over
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(f), f.Close())
	}
	dir, name := filepath.Split(followLinks(path))
	f, err := os.OpenFile(fmt.Sprintf("%s.simdml-%016x.tmp", dir, rand.Uint64()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if old != nil {
		if err := keepOwner(f, old); err != nil {
			f.Close()
			return err
		}
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := cmp.Or(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), dir+name); err != nil {
		return err
	}
	if d, err := os.Open(dir + "."); err == nil {
		_ = d.Sync() // makes the rename outlast a power cut, on systems that can
		d.Close()
	}
	return nil
}

// followLinks returns where path leads, even if no file is there yet.
func followLinks(path string) string {
	for {
		target, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
}

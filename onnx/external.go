package onnx

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// readExternal reads count numbers from a file in or below the model's folder.
func (m *importer) readExternal(where map[string]string, count, size int) []byte {
	location := path.Clean(where["location"])
	if !fs.ValidPath(location) {
		refuse("the weights file %q is outside the model's folder", where["location"])
	}
	if m.files == nil {
		refuse("the weights are in the file %q, which must come with the model: load both with Load or LoadFile", location)
	}
	name := path.Join(m.folder, m.followLinks(location))
	info, err := fs.Stat(m.files, name)
	if err != nil {
		refuse("the weights are in a file of their own, which must come with the model: %w", err)
	}
	length := int64(count) * int64(size)
	offset, err := strconv.ParseInt(cmp.Or(where["offset"], "0"), 10, 64)
	if stated := where["length"]; stated != "" && stated != strconv.FormatInt(length, 10) || length > maxFile {
		refuse("%s bytes of %q do not fit %d values", stated, name, count)
	}
	if err != nil || !info.Mode().IsRegular() || offset < 0 || offset > info.Size()-length {
		refuse("the weights file %q is cut short: it has no %d bytes at offset %q", name, length, where["offset"])
	}
	if !m.credited[name] {
		m.credited[name] = true
		m.budget += workPerByte * min(info.Size(), maxFile)
	}
	m.spend(count)
	f, err := m.files.Open(name)
	check(err)
	defer f.Close()
	if seeker, ok := f.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, f, offset)
	}
	check(err)
	raw := make([]byte, length)
	_, err = io.ReadFull(f, raw)
	check(err)
	return raw
}

// followLinks resolves the symbolic links in a path below the model's folder, and refuses any that
// leads out of it. An os.Root would too, but os.DirFS follows them anywhere.
func (m *importer) followLinks(location string) string {
	const maxLinks = 40
	resolved, rest := ".", strings.Split(location, "/")
	m.spend(len(rest) * len(location))
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		target, notLink := fs.ReadLink(m.files, path.Join(m.folder, next))
		if !fs.ValidPath(next) || notLink == nil && (filepath.IsAbs(target) || path.IsAbs(target) || links == maxLinks) {
			refuse("the weights file %q escapes from the model's folder by a symbolic link: copy it into the folder", location)
		}
		if notLink != nil {
			resolved, rest = next, rest[1:]
		} else {
			links, rest = links+1, append(strings.Split(filepath.ToSlash(target), "/"), rest[1:]...)
		}
	}
	return resolved
}

package main

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A modelFolder is the folder of the ONNX file at this path, as an fs.FS. The user named
// that file, so it may be a link to anywhere. The file names its weights, so they may not.
type modelFolder string

func (path modelFolder) Open(name string) (fs.File, error) {
	if name == filepath.Base(string(path)) {
		return os.Open(string(path))
	}
	return os.OpenInRoot(filepath.Dir(string(path)), name)
}

// Stat spares fs.Stat from opening the file, which would wait if it were a pipe.
func (path modelFolder) Stat(name string) (fs.FileInfo, error) {
	if name == filepath.Base(string(path)) {
		return os.Stat(string(path))
	}
	root, err := os.OpenRoot(filepath.Dir(string(path)))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(name)
}

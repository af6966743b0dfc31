package dataset

import (
	"bufio"
	"compress/gzip"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is a stream of bytes, with gzip undone.
type input struct {
	*bufio.Reader
	first   byte              // tells the formats apart; a live pipe may not have sent a second
	file    *io.SectionReader // the same bytes as stored, if they can be read twice
	gzipped bool
}

const (
	bufferSize   = 64 << 10
	maxInflation = 100 // a gzipped file that claims to hold more than this many times its size is not taken at its word
)

func openInput(r io.Reader) (*input, error) {
	in := &input{file: section(r)}
	for {
		in.Reader = bufio.NewReaderSize(r, bufferSize)
		head, err := in.Peek(1)
		if err == io.EOF {
			return nil, failf("", "the file is empty")
		} else if err != nil {
			return nil, readError(err)
		}
		if in.first = head[0]; in.first != 0x1f || in.gzipped {
			return in, nil
		}
		in.gzipped = true
		if r, err = gzip.NewReader(in.Reader); err != nil {
			return nil, readError(err)
		}
	}
}

// section returns the rest of r for random access, or nil if r is a stream.
func section(r io.Reader) *io.SectionReader {
	f, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := f.Seek(0, io.SeekEnd)
	if _, errBack := f.Seek(start, io.SeekStart); err != nil || errBack != nil || end <= start {
		return nil
	}
	return io.NewSectionReader(f, start, end-start)
}

// utf8 returns the input as text, decoded as its byte-order mark says.
func (in *input) utf8() io.Reader {
	if in.first < 0xef {
		return in.Reader // the decoder waits for three bytes, and a live line may have two
	}
	return transform.NewReader(in.Reader, unicode.BOMOverride(transform.Nop))
}

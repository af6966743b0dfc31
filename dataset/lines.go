package dataset

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// lines cuts a stream at LF, CRLF or CR, and knows whether a line is waiting.
type lines struct {
	r        io.Reader
	buf      []byte
	start    int // of the next line in buf
	complete int // the end of the last whole line in buf
	returns  int // how many CRs in a row were read last
	number   int // of the line last returned
	err      error
}

func (l *lines) ready() bool { return l.start < l.complete || l.err != nil }

// next returns a line without its end, valid until the next call.
func (l *lines) next() ([]byte, error) {
	for !l.ready() {
		l.fill()
	}
	if l.start == l.complete {
		return nil, l.err
	}
	line := l.buf[l.start:]
	line = line[:bytes.IndexByte(line, '\n')]
	l.start += len(line) + 1
	l.number++
	if len(line) > MaxLineBytes {
		return nil, errLongLine(l.number)
	}
	return line, nil
}

func errLongLine(line int) error {
	return failf("", "the line is longer than the limit of %d MiB", MaxLineBytes>>20).at("line", line)
}

// fill reads once, and turns every line end into LF.
func (l *lines) fill() {
	if l.start > 0 {
		l.buf, l.start, l.complete = l.buf[:copy(l.buf, l.buf[l.start:])], 0, 0
	}
	old, hadReturns := len(l.buf), l.returns > 1
	if old > MaxLineBytes {
		l.err = errLongLine(l.number + 1)
		return
	}
	l.buf = slices.Grow(l.buf, bufferSize)
	n, err := l.r.Read(l.buf[old : old+bufferSize])
	end := old + n
	l.buf = l.buf[:end]
	if fresh := l.buf[old:]; l.returns > 0 || bytes.IndexByte(fresh, '\r') >= 0 {
		end = old
		for _, c := range fresh {
			switch {
			case c == '\r':
				l.buf[end], end, l.returns = '\n', end+1, l.returns+1
			case c == '\n' && l.returns > 0: // one line end, even the CR CR LF of Python's csv module on Windows
				end, l.returns = end-(l.returns-1), 0
			default:
				l.buf[end], end, l.returns = c, end+1, 0
			}
		}
	}
	l.buf = l.buf[:end]
	if err == io.EOF && end > 0 && l.buf[end-1] != '\n' {
		l.buf, end = append(l.buf, '\n'), end+1
	} else if err == nil && l.returns > 1 {
		end -= l.returns - 1 // an LF may yet follow, and take these back
	}
	if from := min(old, end); bytes.IndexByte(l.buf[from:end], '\n') >= 0 || hadReturns {
		l.complete = bytes.LastIndexByte(l.buf[:end], '\n') + 1
	}
	l.err = err
	if err != nil && err != io.EOF {
		l.err = readError(err)
	}
}

// record is a line, or several if a quoted cell has line breaks.
type record struct {
	text []byte
	line int
}

// record returns the next record in a file that uses one of the separators.
func (l *lines) record(separators string) (record, error) {
	text, err := l.next()
	first := l.number
	if err != nil || !endsInQuotes(text, separators, false) || isComment(text) {
		return record{text, first}, err
	}
	text = slices.Clone(text)
	for open := true; open; {
		more, err := l.next()
		if err == io.EOF || len(text)+len(more) > MaxLineBytes {
			return record{}, failf("", "a quote is opened and never closed").at("line", first)
		} else if err != nil {
			return record{}, err
		}
		text, open = append(append(text, '\n'), more...), endsInQuotes(more, separators, true)
	}
	return record{text, first}, nil
}

func isComment(line []byte) bool { return bytes.HasPrefix(line, []byte("# ")) }

// endsInQuotes reports whether a quoted cell is open after line, given whether
// one was before. A quote opens only at the start of a cell, so 5" is plain text.
func endsInQuotes(line []byte, separators string, open bool) bool {
	if bytes.IndexByte(line, '"') < 0 {
		return open
	}
	mayOpen := true
	for _, c := range line {
		switch {
		case c == '"' && (open || mayOpen):
			open, mayOpen = !open, true // a doubled quote closes and opens again
		case open:
		case strings.IndexByte(separators, c) >= 0 || c == '\t' && separators == " ":
			mayOpen = true
		case c > ' ':
			mayOpen = false
		}
	}
	return open
}

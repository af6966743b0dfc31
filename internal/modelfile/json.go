package modelfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// This file holds the little JSON that a header needs: encoding/json would add
// 750 kB to every program that loads a model.

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func appendInt(b []byte, n int) []byte { return strconv.AppendInt(b, int64(n), 10) }

func appendList[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

// scanner consumes JSON. After a mistake it yields zero values.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) skipSpace() { s.rest = strings.TrimLeft(s.rest, " \t\r\n") }

func (s *scanner) require(ok bool) {
	if !ok {
		s.rest, s.failed = "", true
	}
}

func (s *scanner) accept(token string) (found bool) {
	s.skipSpace()
	s.rest, found = strings.CutPrefix(s.rest, token)
	return found
}

// finished reports whether the whole text was consumed without a mistake.
func (s *scanner) finished() bool {
	s.skipSpace()
	return !s.failed && s.rest == ""
}

func (s *scanner) list(opening, closing string, item func()) {
	s.require(s.accept(opening))
	for first := true; !s.failed && !s.accept(closing); first = false {
		s.require(first || s.accept(","))
		item()
	}
}

func (s *scanner) object(value func(key string)) {
	s.list("{", "}", func() {
		key := s.string()
		s.require(s.accept(":"))
		value(key)
	})
}

// string scans a string with the escapes of RFC 8259, section 7.
func (s *scanner) string() string {
	s.require(s.accept(`"`))
	var text []byte
	for !s.failed {
		end := strings.IndexAny(s.rest, `"\`)
		if s.require(end >= 0); s.failed {
			break
		}
		closed := s.rest[end] == '"'
		text, s.rest = append(text, s.rest[:end]...), s.rest[end:]
		if closed {
			s.rest = s.rest[1:]
			break
		}
		r := s.escape()
		if utf16.IsSurrogate(r) && strings.HasPrefix(s.rest, `\u`) {
			r = utf16.DecodeRune(r, s.escape())
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text)
}

// escape scans a backslash and what it escapes.
func (s *scanner) escape() rune {
	if len(s.rest) >= 6 && s.rest[1] == 'u' {
		code, err := strconv.ParseUint(s.rest[2:6], 16, 16)
		s.rest = s.rest[6:]
		s.require(err == nil)
		return rune(code)
	}
	if len(s.rest) >= 2 {
		if i := strings.IndexByte(`"\/bfnrt`, s.rest[1]); i >= 0 {
			s.rest = s.rest[2:]
			return rune("\"\\/\b\f\n\r\t"[i])
		}
	}
	s.require(false)
	return 0
}

// sizes scans a list of whole numbers that are not negative.
func (s *scanner) sizes() []int {
	sizes := []int{}
	s.list("[", "]", func() {
		s.skipSpace()
		rest := strings.TrimLeft(s.rest, "0123456789")
		n, err := strconv.Atoi(s.rest[:len(s.rest)-len(rest)])
		s.rest = rest
		s.require(err == nil)
		sizes = append(sizes, n)
	})
	return sizes
}

package dataset

import (
	"bytes"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// This file takes the cells of a text file out of their quotes, and puts them in.

// split appends to cells those of text, without their quotes and the spaces
// around them. It stops once past MaxColumns, and is not ok if text follows a closing quote.
func split(cells [][]byte, text []byte, separator byte) (_ [][]byte, ok bool) {
	ok, runs := true, separator == ' '
	for i := 0; len(cells) <= MaxColumns; i++ {
		for i < len(text) && text[i] <= ' ' && (runs || text[i] != separator) {
			i++
		}
		if runs && i >= len(text) {
			break
		}
		var quoted []byte
		if i < len(text) && text[i] == '"' {
			quoted, i = unquote(text, i+1)
		}
		start := i
		for i < len(text) && text[i] != separator && !(runs && text[i] < ' ') {
			i++
		}
		c := text[start:i]
		if quoted != nil {
			c, ok = quoted, ok && len(trim(c)) == 0
		}
		if n := len(c); n > 0 && !(isVisibleASCII(c[0]) && isVisibleASCII(c[n-1])) {
			c = trim(c)
		}
		cells = append(cells, c)
		if i >= len(text) {
			break
		}
	}
	return cells, ok
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// unquote returns the quoted text that starts at i, and the index after its closing quote.
func unquote(text []byte, i int) ([]byte, int) {
	start := i
	for ; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				break
			}
			i++
		}
	}
	quoted := text[start:i]
	if bytes.IndexByte(quoted, '"') >= 0 {
		quoted = bytes.ReplaceAll(quoted, []byte(`""`), []byte(`"`))
	}
	return quoted, min(i+1, len(text))
}

func trim(text []byte) []byte {
	return bytes.TrimFunc(text, func(c rune) bool { return c <= ' ' || c == '\u00a0' || c == '\u3000' || c == '\ufeff' })
}

// filled returns the number of cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// Cell returns text as one cell of a CSV line, in quotes if it needs them or is
// empty. Text that a spreadsheet would run as a formula gains a leading
// apostrophe. Plain numbers, such as -1 and +1, are left alone.
func Cell(text string) string {
	start := strings.TrimSpace(norm.NFKC.String(text))
	if _, _, ok := parseNumber([]byte(text)); !ok && strings.IndexAny(start, "=+-@") == 0 {
		text = "'" + text
	}
	if text == "" || strings.ContainsAny(text, "\",;\t\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

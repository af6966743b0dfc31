package dataset

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A notation tells numbers, missing values and words apart.
type notation struct {
	decimal   byte      // Options.Decimal
	missing   []string  // Options.Missing
	sentinels []float32 // the numbers among those words, such as -9999
}

func newNotation(decimal byte, missing []string) notation {
	n := notation{decimal: decimal, missing: missing}
	for _, word := range missing {
		if value, _, ok := parseNumber([]byte(word)); ok {
			n.sentinels = append(n.sentinels, float32(value))
		}
	}
	return n
}

func (n *notation) isSentinel(v float32) bool { return slices.Contains(n.sentinels, v) }

func (n *notation) isMissing(text []byte) bool {
	if n.missing == nil {
		switch string(text) {
		case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "null", "NULL",
			"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?":
			return true
		}
		return false
	} else if value, _, ok := parseNumber(text); ok {
		return n.isSentinel(float32(value))
	}
	return len(text) == 0 || slices.ContainsFunc(n.missing, func(word string) bool { return word == string(text) })
}

// classify reads a cell, and returns its decimal mark too, or 0. Thousands may be grouped if the mark was given.
func (n *notation) classify(text []byte) (c cell, mark byte) {
	value, mark, ok := parseNumber(text)
	if ok && n.decimal == 0 && n.sentinels == nil {
		return cell{number, value}, mark
	}
	mayGroup := len(text) > 4 && len(text) < 64 && text[0] <= '9' && bytes.ContainsAny(text, ".,")
	switch {
	case (!ok || n.sentinels != nil) && n.isMissing(text):
		return cell{kind: missing}, 0
	case n.decimal != 0 && mayGroup && (!ok || mark != n.decimal) && grouped[n.decimal].Match(text):
		digits := append(make([]byte, 0, 64), text...) // on the stack
		value, _ = scanNumber(slices.DeleteFunc(digits, func(c byte) bool { return c == otherMark(n.decimal) }), n.decimal)
		return cell{number, value}, n.decimal
	case ok:
		return cell{number, value}, mark
	case mayGroup && (grouped['.'].Match(text) || grouped[','].Match(text)):
		return cell{kind: number}, groupedMark
	}
	switch string(text) {
	case "inf", "+inf", "-inf", "Inf", "+Inf", "-Inf", "Infinity", "-Infinity":
		return cell{number, math.Inf(1)}, 0
	}
	return cell{kind: word}, 0
}

// groupedMark is what classify returns for a number whose thousands are grouped in a way that was not given.
const groupedMark = '_'

// grouped matches, for each decimal mark, a number whose thousands are grouped by the other.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// couldBeGrouped reports whether a number is such as 1.234 or 12,500, whose one mark may group thousands.
func couldBeGrouped(number []byte) bool {
	if number[0] == '-' || number[0] == '+' {
		number = number[1:]
	}
	mark := len(number) - 4
	if mark < 1 || mark > 3 || number[0] == '0' || number[mark] != '.' && number[mark] != ',' {
		return false
	}
	_, end := scanDigits(number, mark+1, 0)
	return end == len(number)
}

func isWhole(number []byte) bool {
	_, end := scanDigits(number, 1, 0) // the first is a sign, a digit or a point
	return end == len(number) && number[0] != '.'
}

// bareNumber returns 7 for 7.0, 007 and +7, and leaves alone what is not a whole number.
func bareNumber(text string) string {
	digits := strings.TrimPrefix(text, "+")
	if i := strings.IndexAny(digits, ".,"); i > 0 && strings.Trim(digits[i+1:], "0") == "" {
		digits = digits[:i]
	}
	if digits == "" || strings.Trim(strings.TrimPrefix(digits, "-"), "0123456789") != "" {
		return text
	}
	return cmp.Or(strings.TrimLeft(digits, "0"), "0")
}

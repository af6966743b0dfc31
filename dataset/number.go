package dataset

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// scanNumber reads, correctly rounded, the number that s starts with, and
// returns its length, or 0 if there is none. A mark of 0 allows no fraction.
func scanNumber(s []byte, mark byte) (value float64, n int) {
	if len(s) == 0 {
		return 0, 0
	}
	sign, i := 1.0, 0
	if s[0] == '-' {
		sign, i = -1, 1
	} else if s[0] == '+' {
		i = 1
	}
	mantissa, n := scanDigits(s, i, 0)
	digits, decimals := n-i, 0
	if n < len(s) && s[n] == mark && mark != 0 {
		i = n + 1
		mantissa, n = scanDigits(s, i, mantissa)
		if decimals = n - i; mark == ',' && (digits == 0 || decimals == 0) {
			return 0, 0
		}
	}
	if digits += decimals; digits == 0 {
		return 0, 0
	}
	if n < len(s) && s[n]|0x20 == 'e' {
		if n++; n < len(s) && (s[n] == '-' || s[n] == '+') {
			n++
		}
		_, n = scanDigits(s, n, 0)
	} else if digits < len(powersOfTen) && mantissa < 1<<53 {
		return sign * float64(int64(mantissa)) / powersOfTen[decimals], n // both are exact, so this rounds once
	}
	if s = s[:n]; mark == ',' && decimals > 0 {
		s = append(make([]byte, 0, 32), s...) // on the stack
		s[bytes.IndexByte(s, ',')] = '.'
	}
	value, err := strconv.ParseFloat(string(s), 64)
	if err != nil && !math.IsInf(value, 0) {
		return 0, 0
	}
	return value, n
}

func scanDigits(s []byte, i int, value uint64) (uint64, int) {
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		value = value*10 + uint64(s[i]-'0')
	}
	return value, i
}

// parseNumber reads all of s, and returns its decimal mark too, or 0.
func parseNumber(s []byte) (value float64, mark byte, ok bool) {
	for _, c := range s {
		if c == '.' || c == ',' {
			mark = c
			break
		}
	}
	value, n := scanNumber(s, mark)
	return value, mark, n > 0 && n == len(s)
}

// grouped matches, for each decimal mark, a number whose thousands are grouped by the other.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// ungroup returns the value of a number that matches grouped[mark].
func ungroup(text []byte, mark byte) float64 {
	digits := append(make([]byte, 0, 32), text...) // on the stack
	value, _ := scanNumber(slices.DeleteFunc(digits, func(c byte) bool { return c == otherMark(mark) }), mark)
	return value
}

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

// isMissing reports whether a cell is empty or one of words. Nil stands for the usual words.
func isMissing(text []byte, words []string) bool {
	if words != nil {
		return len(text) == 0 || slices.ContainsFunc(words, func(word string) bool { return word == string(text) })
	}
	switch string(text) {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "null", "NULL",
		"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?":
		return true
	}
	return false
}

// numbersAmong returns the values of those words that are numbers, such as -9999.
func numbersAmong(words []string) (numbers []float32) {
	for _, word := range words {
		if value, _, ok := parseNumber([]byte(word)); ok {
			numbers = append(numbers, float32(value))
		}
	}
	return numbers
}

// classify reads text whatever its decimal mark.
func classify(text []byte, missingWords []string) (c cell, mark byte) {
	if value, mark, ok := parseNumber(text); ok {
		return cell{number, value}, mark
	} else if isMissing(text, missingWords) {
		return cell{kind: missing}, 0
	}
	switch string(text) {
	case "inf", "+inf", "-inf", "Inf", "+Inf", "-Inf", "Infinity", "-Infinity":
		return cell{number, math.Inf(1)}, 0
	}
	if len(text) < 64 && text[0] <= '9' && (grouped['.'].Match(text) || grouped[','].Match(text)) {
		return cell{kind: number}, groupedMark
	}
	return cell{kind: word}, 0
}

// groupedMark is what classify returns for a number with several marks. Its value is left to the caller.
const groupedMark = '_'

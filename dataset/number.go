package dataset

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// exactDigits is how many digits a float64 always holds.
const exactDigits = 15

// scanNumber reads, correctly rounded, the number that s starts with, and
// returns its length, or 0 if there is none. A mark of 0 allows no fraction.
func scanNumber(s []byte, mark byte) (value float64, n int) {
	if len(s) == 0 {
		return 0, 0
	}
	// Signs come at random, so they are taken without a branch.
	var signBit uint64
	start := 0
	if s[0] == '-' {
		signBit = 1 << 63
	}
	if isSign(s[0]) {
		start = 1
	}
	mantissa, n := scanDigits(s, start, 0)
	digits, decimals := n-start, 0
	if n < len(s) && s[n] == mark && mark != 0 {
		fraction := n + 1
		for n = fraction; len(s)-n >= 4; n += 4 { // fractions are the long part, so they go four digits at a time
			four, ok := fourDigits(s[n:])
			if !ok {
				break
			}
			mantissa = mantissa*10_000 + four
		}
		mantissa, n = scanDigits(s, n, mantissa)
		if decimals = n - fraction; mark == ',' && (digits == 0 || decimals == 0) {
			return 0, 0
		}
	}
	if digits += decimals; digits == 0 {
		return 0, 0
	}
	hasExponent := n < len(s) && s[n]|0x20 == 'e' // in either case
	if hasExponent {
		if n++; n < len(s) && isSign(s[n]) {
			n++
		}
		_, n = scanDigits(s, n, 0)
	}
	if !hasExponent && digits < len(powersOfTen) && mantissa < 1<<53 {
		value = float64(int64(mantissa)) / powersOfTen[decimals] // both are exact, so this rounds once
	} else if value = parseSlowly(s[start:n], mark); math.IsNaN(value) {
		return 0, 0
	}
	return math.Float64frombits(math.Float64bits(value) | signBit), n
}

// parseSlowly leaves a number to strconv. It returns NaN if that refuses it.
func parseSlowly(s []byte, mark byte) float64 {
	if mark == ',' {
		s = append(make([]byte, 0, 32), s...) // on the stack
		if i := bytes.IndexByte(s, ','); i >= 0 {
			s[i] = '.'
		}
	}
	value, err := strconv.ParseFloat(string(s), 64)
	if err != nil && !math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

// isSign needs one comparison, since '-' comes two after '+'.
func isSign(c byte) bool { return (c-'+')&^2 == 0 }

// scanDigits appends to value the digits that start at s[i], and returns where they end.
func scanDigits(s []byte, i int, value uint64) (uint64, int) {
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		value = value*10 + uint64(s[i]-'0')
	}
	return value, i
}

// fourDigits reads the first four bytes of s as a number, side by side in one register.
func fourDigits(s []byte) (value uint64, ok bool) {
	const eachByte = 0x01010101
	digits := binary.LittleEndian.Uint32(s) ^ '0'*eachByte
	pairs := digits*10 + digits>>8 // bytes 0 and 2 now hold two digits each
	areBelowTen := (digits|(digits+6*eachByte))&(0xf0*eachByte) == 0
	return uint64(pairs&0xff*100 + pairs>>16&0xff), areBelowTen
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

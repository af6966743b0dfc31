package dataset

import (
	"bytes"
	"regexp"
)

// This file lets an Encoding read amounts such as $1,234.50 and 5% as numbers.

// amount matches a number with a currency or percent sign, and captures that unit.
var amount = regexp.MustCompile(`^-?(\p{Sc})\pZ?-?[\d.,]+$|^[-+]?[\d.,]+\pZ?([%\p{Sc}])$`)

// findAmounts gives a column the unit that most of its sampled cells have, unless others are bare numbers.
func (t *text) findAmounts(rows []cut) {
	t.units = map[int]string{}
	for j, column := range t.columns {
		cells, bare, units := 0, 0, map[string]int{}
		for _, c := range rows {
			if j >= len(c.cells) || c.values[j].kind == missing {
				continue
			}
			cells++
			if c.values[j].kind == number {
				if bare++; column.kind == number {
					t.settleDecimal(c.cells[j])
				}
			} else if match := amount.FindSubmatch(c.cells[j]); match != nil {
				unit := string(match[1]) + string(match[2])
				units[unit]++
				digits, _ := cutUnit(c.cells[j], unit)
				t.settleDecimal(digits)
			}
		}
		for unit, n := range units {
			if 2*n > cells && bare == 0 {
				t.units[j] = unit
			}
		}
	}
}

// settleDecimal sets Options.Decimal from a number such as 1,234.5, whose grouped thousands read in one way only.
func (t *text) settleDecimal(number []byte) {
	if _, mark := t.notation.classify(number); mark == groupedMark && t.opts.Decimal == 0 {
		if t.notation.decimal = ','; grouped['.'].Match(number) {
			t.notation.decimal = '.'
		}
		t.opts.Decimal = rune(t.notation.decimal)
	}
}

// keepUnits takes units away from categories and classes, and makes a model's columns have those of its training.
func (r *Reader) keepUnits(units map[int]string) {
	for i, column := range r.columns {
		if e := r.opts.Encoding; e != nil && e.stored.Columns[i].Unit != "" {
			units[column] = e.stored.Columns[i].Unit
		} else if e != nil || r.isCategorical[column] {
			delete(units, column)
		}
	}
	if r.target != nil && r.opts.wantsClasses() {
		delete(units, r.target.column)
	}
}

// cutUnit returns a cell without its unit. If that stood after a minus sign, as in -$5, the sign is cut too.
func cutUnit(cell []byte, unit string) (rest []byte, isNegative bool) {
	if rest, ok := bytes.CutSuffix(cell, []byte(unit)); ok {
		return trim(rest), false
	}
	unsigned, isNegative := bytes.CutPrefix(cell, []byte("-"))
	if rest, ok := bytes.CutPrefix(unsigned, []byte(unit)); ok {
		return trim(rest), isNegative
	}
	return cell, false
}

// cutUnits leaves plain numbers in the current row.
func (t *text) cutUnits() {
	for j, unit := range t.units {
		var isNegative bool
		if t.cells[j], isNegative = cutUnit(t.cells[j], unit); isNegative {
			t.cells[j] = append([]byte("-"), t.cells[j]...)
		}
	}
}

package stats

import (
	"slices"
	"testing"
)

func TestStandardize(t *testing.T) {
	data := []float32{0.1, 1e6 - 1, 0, 0.1, 1e6 + 1, 8, 5, 5, 5}
	shift, scale := Standardize(data, 3, 3, 3, []float32{1, 1, 0})
	if !slices.Equal(shift, []float32{-0.1, -1e6, -4}) || !slices.Equal(scale, []float32{1, 1, 0.25}) {
		t.Errorf("shift %v, scale %v", shift, scale)
	}
}

func TestWeightsCountAsRepeatedRows(t *testing.T) {
	shift, scale := Standardize([]float32{-9e37, 1, 2, 7}, 4, 1, 1, []float32{0, 1, 3, 2})
	wantShift, wantScale := Standardize([]float32{2, 2, 2, 1, 7, 7}, 6, 1, 1, nil)
	if shift[0] != wantShift[0] || scale[0] != wantScale[0] {
		t.Errorf("shift %v and scale %v, not %v and %v", shift, scale, wantShift, wantScale)
	}
}

func TestScaleIsNeverDenormal(t *testing.T) {
	if _, scale := Standardize([]float32{-3e38, 3e38}, 2, 1, 1, nil); scale[0] != 0x1p-126 {
		t.Errorf("the scale is %v", scale[0])
	}
}

func TestLongColumn(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 128 MiB")
	}
	ones := slices.Repeat([]float32{1}, 1<<25)
	for _, ones[0] = range []float32{1, 0.5} {
		if shift, _ := Standardize(ones, len(ones), 1, 1, nil); shift[0] != -1 {
			t.Errorf("the mean is %v, not 1", -shift[0])
		}
	}
}

package text

import (
	"slices"
	"testing"
)

func TestParseDuration(t *testing.T) {
	for duration, want := range map[string]float64{
		"600": 600, "1.5": 1.5, " 10M ": 600, "1h30m": 5400, "1 h 30 m": 5400, "1.1h": 3960, "7d": 604800,
		"PT15M": 900, "P1DT1S": 86401, "0s": 0, "Forever": Forever,
	} {
		if got, ok := ParseDuration(duration); !ok || got != want {
			t.Errorf("%q gives %v, %v; want %v", duration, got, ok, want)
		}
	}
	for _, duration := range []string{"", "m", "PT", "-5", "30m1h", "1e3", "10 minutes", "5ms", "P1M", "inf"} {
		if got, ok := ParseDuration(duration); ok {
			t.Errorf("%q is taken as %v", duration, got)
		}
	}
}

func TestFormatDurationLosesNothing(t *testing.T) {
	for seconds, want := range map[float64]string{600: "10m", 90061: "1d1h1m1s", 3601: "1h1s", 90.25: "90.25", 0: "0", Forever: "forever"} {
		got := FormatDuration(seconds)
		if back, _ := ParseDuration(got); got != want || back != seconds {
			t.Errorf("%v gives %q, which reads as %v; want %q", seconds, got, back, want)
		}
	}
}

func TestSameDuration(t *testing.T) {
	if !SameDuration("10m", "600") || SameDuration("10m", "601") || SameDuration("", "") {
		t.Error("only two durations of one length are the same")
	}
}

func TestPrintableLines(t *testing.T) {
	log := "\x1b[1;31mERROR\x1b(B\x1b[m\x1b[K:\tdisk\r\n\x1b]0;title\a10%\r20%\n\x1bcbell\a \u009b \u202eé\n"
	want := []string{"ERROR:\tdisk", "10%", "20%", `\u001bcbell\u0007 \u009b \u202eé`}
	if got := PrintableLines(log); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := PrintableLines("\n"); got != nil {
		t.Errorf("an empty log gives %q", got)
	}
}

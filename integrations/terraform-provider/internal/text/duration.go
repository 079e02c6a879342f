// Package text reads and writes durations, and makes text from outside safe to show.
package text

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const number = `(\d+(?:\.\d+)?)`

var (
	units = []struct {
		letter  string
		seconds float64
	}{{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}}

	plainDuration = regexp.MustCompile(`^` + number + `$`)
	unitDurations = []*regexp.Regexp{
		regexp.MustCompile(`^(?:` + number + ` ?d ?)?(?:` + number + ` ?h ?)?(?:` + number + ` ?m ?)?(?:` + number + ` ?s)?$`),
		regexp.MustCompile(`^p(?:` + number + `d)?(?:t(?:` + number + `h)?(?:` + number + `m)?(?:` + number + `s)?)?$`),
	}
)

// Forever is the duration "forever", in seconds.
var Forever = math.Inf(1)

// ParseDuration gives the seconds in "600", "10m", "1h30m", "PT15M" or "forever", as the server reads them.
func ParseDuration(duration string) (seconds float64, ok bool) {
	duration = strings.ToLower(strings.TrimSpace(duration))
	if duration == "forever" {
		return Forever, true
	}
	if plainDuration.MatchString(duration) {
		seconds, err := strconv.ParseFloat(duration, 64)
		return seconds, err == nil
	}
	for _, form := range unitDurations {
		match := form.FindStringSubmatch(duration)
		if match == nil {
			continue
		}
		for index, unit := range units {
			if amount, err := strconv.ParseFloat(match[index+1], 64); err == nil {
				seconds, ok = seconds+amount*unit.seconds, true
			}
		}
		return math.Round(seconds*1000) / 1000, ok
	}
	return 0, false
}

// FormatDuration writes seconds as "1h30m", and loses nothing.
func FormatDuration(seconds float64) string {
	if seconds == Forever {
		return "forever"
	}
	if seconds == 0 || seconds != math.Trunc(seconds) {
		return strconv.FormatFloat(seconds, 'f', -1, 64)
	}
	var duration strings.Builder
	for _, unit := range units {
		if amount := math.Floor(seconds / unit.seconds); amount > 0 {
			duration.WriteString(strconv.FormatFloat(amount, 'f', 0, 64) + unit.letter)
			seconds -= amount * unit.seconds
		}
	}
	return duration.String()
}

// SameDuration tells whether two texts are one duration, such as "10m" and "600".
func SameDuration(a, b string) bool {
	first, firstOK := ParseDuration(a)
	second, secondOK := ParseDuration(b)
	return firstOK && secondOK && first == second
}

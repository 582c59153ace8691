package column

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/internal/lazy"
)

// declaredDate reads the forms that only a mapping can tell from a number.
func (c *Column) declaredDate(text string) (_ time.Time, ok bool) {
	for _, layout := range c.layouts {
		if len(layout) == len(text) {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment, true
			}
		}
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if c.epoch == 0 || !spelling.IsInteger(whole) || strings.Trim(fraction, "0123456789") != "" {
		return time.Time{}, false
	}
	count, _ := strconv.ParseInt(whole, 10, 64)
	part, _ := strconv.ParseFloat("0."+fraction, 64)
	return spelling.SinceEpoch(count, c.epoch).Add(time.Duration(math.Copysign(part, float64(count)) * float64(c.epoch))), true
}

func (c *Column) date(text string) (string, error) {
	if moment, ok := c.declaredDate(text); ok {
		return moment.Format(time.RFC3339Nano), nil
	}
	date, ok := spelling.ParseDate(text)
	if !ok {
		return text, c.checkForServer(text)
	}
	switch {
	case date.Orders&c.orders == 0:
		return "", fmt.Errorf("the date %s does not exist in the order that --date-order names", record.Show(text))
	case date.Differs(c.orders):
		return "", errTwoOrders(text)
	case c.family == dateFamily && !date.Midnight():
		return "", errLosesTime(text)
	case c.family == timestampFamily && !date.InUTC():
		return "", errLosesZone(text)
	case c.utc && date.Zone == "":
		date.HasTime, date.Zone = true, "+00"
	}
	return c.keep(date.Append(c.out[:0], c.orders)), nil
}

var (
	// unsureDate starts with what may be a day or a month, is a spreadsheet's count of days, or depends on when it is read.
	unsureDate = lazy.Regexp(`(?i)^(\d{1,3}(\D|$)|\pL+,? \d\d?[/.-]|\d{5}$|now|today|tomorrow|yesterday)`)
	namedZone  = lazy.Regexp(`(?i):\d\d[\d.]*( ?[ap]m)? ?[a-z/_]{3,}`)
)

// checkForServer fails where the server, which knows more forms of dates, would guess or drop a part.
func (c *Column) checkForServer(text string) error {
	switch {
	case unsureDate().MatchString(text):
		return fmt.Errorf("%s is not a date; write dates like 2024-03-01", record.Show(text))
	case c.family == dateFamily && strings.Contains(text, ":"):
		return errLosesTime(text)
	case c.family == timestampFamily && namedZone().MatchString(text):
		return errLosesZone(text)
	}
	return nil
}

func errLosesTime(text string) error {
	return fmt.Errorf("%s has a time of day, which a date column would lose", record.Show(text))
}

func errLosesZone(text string) error {
	return fmt.Errorf("%s has a time zone, which the column would lose; make it timestamptz", record.Show(text))
}

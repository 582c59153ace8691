package datetime

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that zones do not depend on the machine

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

func zoneAt(instant int64, zone *time.Location) (abbreviation string, offset int64) {
	if zone == time.UTC {
		return "UTC", 0
	}
	date, clock := Split(instant)
	abbreviation, seconds := Civil(date).Add(time.Duration(clock) * time.Microsecond).In(zone).Zone()
	return abbreviation, int64(seconds) * Second
}

// Abbreviation returns what a zone is called at an instant.
func Abbreviation(instant int64, zone *time.Location) string {
	abbreviation, _ := zoneAt(instant, zone)
	if parts := posixZone().FindStringSubmatch(zone.String()); parts != nil {
		return strings.Trim(parts[1], "<>")
	}
	return abbreviation
}

// Offset returns how far a zone is east of UTC at an instant.
func Offset(instant int64, zone *time.Location) int64 {
	_, offset := zoneAt(instant, zone)
	return offset
}

// ToWall returns what a zone's clocks show at an instant.
func ToWall(instant int64, zone *time.Location) int64 {
	if IsInfinite(instant) {
		return instant
	}
	return instant + Offset(instant, zone)
}

// FromWall returns the instant when a zone's clocks show a reading. One that
// occurs twice is the later; one that is skipped uses the offset before the change.
func FromWall(wall int64, zone *time.Location) (int64, error) {
	if IsInfinite(wall) {
		return wall, nil
	}
	offset := Offset(wall+Day, zone)
	if Offset(wall-offset, zone) != offset {
		offset = Offset(wall-Day, zone)
	}
	return Join(0, wall-offset)
}

// abbreviations are the common ones, in minutes east of UTC.
var abbreviations = map[string]int{
	"z": 0, "zulu": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 60, "bst": 60, "cet": 60, "cest": 120, "met": 60,
	"eet": 120, "eest": 180, "ist": 120, "msk": 180, "sast": 120, "wat": 60, "eat": 180, "pkt": 300, "ict": 420, "hkt": 480,
	"sgt": 480, "pht": 480, "awst": 480, "jst": 540, "kst": 540, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660,
	"nzst": 720, "nzdt": 780, "hst": -600, "akst": -540, "akdt": -480, "pst": -480, "pdt": -420, "mst": -420, "mdt": -360,
	"cst": -360, "cdt": -300, "est": -300, "edt": -240, "ast": -240, "adt": -180, "nst": -210, "ndt": -150, "brt": -180,
}

// posixZone matches a fixed offset such as GMT+9, which counts hours west.
var posixZone = lazy.Regexp(`^(<[-+:\w]+>|[A-Za-z]{3,}|)([-+]?)(\d{1,2})(?::([0-5]?\d))?(?::([0-5]?\d))?$`)

var namedZones sync.Map // of lower-case name to *time.Location

// LoadZone reads the TimeZone setting: a zone's name, or hours east of UTC.
// The result's String loads it again.
func LoadZone(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 100 {
		offset := int64(hours*3600) * Second
		name = "<" + string(AppendOffset(nil, offset, false)) + ">" + string(AppendOffset(nil, -offset, false))
	}
	return namedZone(name)
}

// FindZone reads a zone as AT TIME ZONE does, abbreviations first.
func FindZone(name string) (*time.Location, error) {
	if minutes, ok := abbreviations[strings.ToLower(name)]; ok {
		return FixedZone(int64(minutes) * Minute), nil
	}
	return namedZone(name)
}

// FixedZone returns a nameless zone with an offset east of UTC.
func FixedZone(offset int64) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	return time.FixedZone("", int(offset/Second))
}

func namedZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if zone, ok := namedZones.Load(lower); ok {
		return zone.(*time.Location), nil
	}
	if lower != "" && lower != "local" && lower != "localtime" && !strings.ContainsAny(name, ".:") && !strings.Contains(name, "//") {
		for _, spelling := range []string{name, strings.ToUpper(name), capitalizeZone(lower)} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				namedZones.Store(lower, zone)
				return zone, nil
			}
		}
	}
	parts := posixZone().FindStringSubmatch(name)
	if parts == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
	}
	seconds := 0
	for _, part := range parts[3:] {
		n, _ := strconv.Atoi(part) // a missing part is 0
		seconds = 60*seconds + n
	}
	if parts[2] != "-" {
		seconds = -seconds
	}
	return time.FixedZone(strings.ToUpper(name), seconds), nil
}

var zoneWord = lazy.Regexp(`[a-z]+`)

// capitalizeZone spells a name as the IANA database does.
func capitalizeZone(lower string) string {
	return zoneWord().ReplaceAllStringFunc(lower, func(word string) string {
		switch word {
		case "of", "es", "au":
			return word
		case "us", "gmt", "utc", "uct":
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}

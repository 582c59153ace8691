package parquetrows

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"dowse/importer/record"
	"dowse/importer/spelling"
	"dowse/importer/vectorfile"
)

// scalar writes the values of a leaf column as text.
type scalar struct {
	// sqlType is "" for times in nanoseconds, which a timestamp holds only if the last three digits are zero.
	sqlType string
	append  func(dst []byte, v parquet.Value) ([]byte, record.Kind)
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func as(kind record.Kind, sqlType string, write func([]byte, parquet.Value) []byte) scalar {
	return scalar{sqlType, func(dst []byte, v parquet.Value) ([]byte, record.Kind) { return write(dst, v), kind }}
}

func appendBytes(dst []byte, v parquet.Value) []byte { return append(dst, v.ByteArray()...) }

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func scalarOf(t parquet.Type) scalar {
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType:
		return as(record.String, "text", appendBytes)
	case *format.JsonType:
		return as(record.Object, "jsonb", appendBytes)
	case *format.NullType:
		return as(record.Null, "", func(dst []byte, _ parquet.Value) []byte { return dst })
	case *format.UUIDType:
		return as(record.String, "uuid", func(dst []byte, v parquet.Value) []byte { return append(dst, uuid.UUID(v.ByteArray()).String()...) })
	case *format.DecimalType:
		return decimal(logical)
	case *format.DateType:
		return moment("date", time.DateOnly, func(v parquet.Value) time.Time { return time.Unix(integer(v)*24*60*60, 0) })
	case *format.TimeType:
		return counted("time", "15:04:05.999999999", logical.Unit.Value.Duration())
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return counted("timestamptz", time.RFC3339Nano, logical.Unit.Value.Duration())
		}
		return counted("timestamp", wallClock, logical.Unit.Value.Duration())
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int64 {
			return as(record.Number, "numeric(20)", func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) })
		}
		if !logical.IsSigned {
			return as(record.Number, "bigint", func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, uint64(v.Uint32()), 10) })
		}
	}
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return as(record.String, "interval", func(dst []byte, v parquet.Value) []byte {
			part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
			return fmt.Appendf(dst, "%d months %d days %d milliseconds", part(0), part(1), part(2))
		})
	}
	return physical(t)
}

const wallClock = "2006-01-02T15:04:05.999999999"

func physical(t parquet.Type) scalar {
	appendInteger := func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, integer(v), 10) }
	switch t.Kind() {
	case parquet.Boolean:
		return as(record.Bool, "boolean", func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) })
	case parquet.Int32:
		return as(record.Number, "integer", appendInteger)
	case parquet.Int64:
		return as(record.Number, "bigint", appendInteger)
	case parquet.Float:
		return float("real", 32, func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Double:
		return float("double precision", 64, parquet.Value.Double)
	case parquet.Int96:
		return moment("", wallClock, func(v parquet.Value) time.Time {
			const julianDayOf1970 = 2440588
			words := v.Int96()
			return time.Unix((int64(words[2])-julianDayOf1970)*24*60*60, int64(words[1])<<32|int64(words[0]))
		})
	}
	return as(record.Binary, "bytea", appendBytes)
}

// halfFloat reads FLOAT16, which the library leaves as two bytes.
var halfFloat = float("real", 32, func(v parquet.Value) float64 { return float64(vectorfile.Half(v.ByteArray())) })

func float(sqlType string, bits int, read func(parquet.Value) float64) scalar {
	return scalar{sqlType, func(dst []byte, v parquet.Value) ([]byte, record.Kind) {
		switch f := read(v); {
		case math.IsNaN(f) || math.IsInf(f, 0):
			return strconv.AppendFloat(dst, f, 'g', -1, bits), record.String // JSON has no such numbers
		case f == math.Trunc(f) && math.Abs(f) < 1e6:
			return strconv.AppendFloat(dst, f, 'f', 1, bits), record.Number // or a list of these would pass for integers
		default:
			return strconv.AppendFloat(dst, f, 'g', -1, bits), record.Number
		}
	}}
}

func moment(sqlType, layout string, read func(parquet.Value) time.Time) scalar {
	return as(record.String, sqlType, func(dst []byte, v parquet.Value) []byte { return read(v).UTC().AppendFormat(dst, layout) })
}

// counted is a moment that counts units since 1970.
func counted(sqlType, layout string, unit time.Duration) scalar {
	if unit == time.Nanosecond {
		sqlType = ""
	}
	return moment(sqlType, layout, func(v parquet.Value) time.Time { return spelling.SinceEpoch(integer(v), unit) })
}

func decimal(t *format.DecimalType) scalar {
	return as(record.Number, fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale), func(dst []byte, v parquet.Value) []byte {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return apd.New(integer(v), -t.Scale).Append(dst, 'f')
		}
		data := v.ByteArray()
		unscaled := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), -t.Scale).Append(dst, 'f')
	})
}

package eval

import (
	"encoding/json"
	"fmt"
	"strings"

	"dowse/internal/lazy"
)

// remark is a line of comment, or a Markdown fence.
var remark = lazy.Regexp("(?m)^(//|#|```).*$")

func isJSON(text string) bool {
	return strings.IndexAny(strings.TrimSpace(remark().ReplaceAllString(text, "")), "{[") == 0
}

// jsonRecords reads objects that follow one another, or an array of them.
func jsonRecords(text string) (records []record, err error) {
	text = remark().ReplaceAllString(text, "")
	decoder, closer := json.NewDecoder(strings.NewReader(text)), ""
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = decoder.Token() // the bracket
		closer = "]"
	}
	for line, counted := 1, 0; decoder.More(); {
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var object map[string]json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("line %d is not a JSON object: %w", line, err)
		}
		r := record{line, map[string]string{}}
		r.addJSON("", object)
		records = append(records, r)
	}
	if read := decoder.InputOffset(); strings.TrimSpace(text[read:]) != closer {
		return nil, fmt.Errorf("line %d: the JSON's brackets do not match", 1+strings.Count(text[:read], "\n"))
	}
	return records, nil
}

// addJSON keeps arrays and numbers as they are written. An inner object's
// members are fields too, such as metadata_year.
func (r record) addJSON(prefix string, object map[string]json.RawMessage) {
	for name, raw := range object {
		value, inner := string(raw), map[string]json.RawMessage(nil)
		switch raw[0] {
		case 'n':
			continue
		case '"':
			_ = json.Unmarshal(raw, &value) // the decoder has checked it
		case '{':
			if _ = json.Unmarshal(raw, &inner); prefix == "" {
				r.addJSON(name, inner)
			}
		}
		// Of _id and id, the first is BEIR's.
		if _, taken := r.fields[fieldName(prefix+name)]; !taken || name == "_id" {
			r.fields[fieldName(prefix+name)] = value
		}
	}
}

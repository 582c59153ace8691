package function

import "dowse/sql/types"

// The places of embed's arguments.
const (
	EmbedModel = iota
	EmbedText
	EmbedPurpose
)

// The purposes of a text. The binder turns AutoPurpose into DocumentPurpose where
// the vector is stored, and elsewhere it stands for a query.
const (
	AutoPurpose     = "auto"
	QueryPurpose    = "query"
	DocumentPurpose = "document"
)

// Embed and TryEmbed call a model.
var Embed, TryEmbed *Func

func init() {
	Embed, TryEmbed = defineEmbed("embed"), defineEmbed("try_embed")
	defineList("embedding_models() (name text, model text, dimensions int4) stable", listModels)
}

func defineEmbed(name string) *Func {
	f := Declare(name + "(model text, text text, purpose text = " + AutoPurpose + ") vector stable")
	f.CallsModel = true
	f.Kernel = func(c *Call, rows []int32) error {
		tickets := make([]ticket, len(rows))
		for i, row := range rows {
			var err error
			if tickets[i], err = c.Embeddings.ask(c.Context, f, c.row(row)); err != nil {
				return err
			}
		}
		c.Embeddings.Send(c.Context)
		for i, row := range rows {
			vector, err := c.Embeddings.await(c.Context, tickets[i])
			if err != nil {
				return err
			}
			c.Out.Set(row, vector)
		}
		return nil
	}
	return f
}

func listModels(c *Call, _ []types.Value) (values []types.Value, _ error) {
	for _, m := range c.Session.Models() {
		values = append(values, types.Value{Str: m.Name()}, types.Value{Str: m.ServedName()}, types.Value{Int: int64(m.Dimensions())})
	}
	return values, nil
}

// Restoring reports whether a session is loading a dump, which must need no model.
// pg_dump turns this setting off so that nothing is checked against what may be missing.
func Restoring(s Session) bool {
	value, _ := s.Setting("check_function_bodies")
	return value == "off"
}

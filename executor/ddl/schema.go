package ddl

import (
	"dowse/sql/bound"
	"dowse/sql/catalog"
)

func (r *runner) createDatabase(s *bound.CreateDatabase) error {
	if free, err := r.claim(catalog.Databases, s.NewName); !free || err != nil {
		return err
	}
	database := &catalog.Database{Header: r.header(s.NewName)}
	database.Owner = r.owner(s.Owner)
	if err := r.put(database); err != nil {
		return err
	}
	return r.put(catalog.NewPublicSchema(r.tx.NewOID(), database.OID))
}

func (r *runner) createSchema(s *bound.CreateSchema) error {
	if free, err := r.claim(catalog.Schemas, s.NewName); !free || err != nil {
		return err
	}
	schema := &catalog.Schema{Header: r.header(s.NewName)}
	schema.Owner = r.owner(s.Owner)
	return r.put(schema)
}

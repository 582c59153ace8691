//go:build clients

package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/embedding/embeddingtest"
)

func TestEmbeddedColumnRestoresThroughPsqlWithNoModel(t *testing.T) {
	service := embeddingtest.Start(t)
	config := modelConfig(t, "e5-small", service, "")
	original := startServer(t, "secret", "--config", config)
	original.psql(`CREATE TABLE docs (id int, v vector(3), "order" text, w vector DEFAULT embed('e5-small', 'b'));
		INSERT INTO docs VALUES (1, NULL, 'from before');
		ALTER TABLE docs ALTER v SET (embed_model = 'e5-small', embed_from = 'order');
		INSERT INTO docs VALUES (2, NULL, 'ab'), (3, NULL, NULL);`)
	require.Contains(t, original.psql("", "-c", `\d+ docs`), "v|vector(3)")
	dump := original.dump()
	service.Batches()

	withModel, without := startServer(t, "secret", "--config", config), startServer(t, "secret")
	withModel.psql(original.tool("pg_dump", "--inserts"))
	without.psql(dump)
	require.Empty(t, service.Batches())
	require.Equal(t, dump, withModel.dump())
	require.Equal(t, dump, without.dump())
	require.Equal(t, "[2,2,0]\n", withModel.psql(`INSERT INTO docs VALUES (4, NULL, 'aa') RETURNING v`))
}

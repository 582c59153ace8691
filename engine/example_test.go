package engine_test

import (
	"context"
	"fmt"
	"log"

	"dowse/engine"
)

func Example() {
	ctx := context.Background()
	db, err := engine.Open(engine.Options{}) // in memory; set Dir to keep the data
	if err != nil {
		log.Fatal(err)
	}
	conn, err := db.Connect()
	if err != nil {
		log.Fatal(err)
	}

	if _, err := conn.Exec(ctx, `CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(2))`); err != nil {
		log.Fatal(err)
	}
	for id, body := range []string{"환불 문의", "배송 안내", "돈을 돌려받고 싶음"} {
		if _, err := conn.Exec(ctx, `INSERT INTO docs VALUES ($1, $2, $3)`, id, body, []float32{1, float32(id)}); err != nil {
			log.Fatal(err)
		}
	}

	const search = `SELECT body, score FROM docs, RRF(MATCH(body, $1), KNN(v, $2, 1))`
	for row, err := range conn.Query(ctx, search, "환불", []float32{1, 2}) {
		var body string
		var score float64
		if err == nil {
			err = row.Scan(&body, &score)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.4f %s\n", score, body)
	}

	conn.Close()
	if err := db.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0.0164 환불 문의
	// 0.0164 돈을 돌려받고 싶음
}

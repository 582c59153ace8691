package clients

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type Team struct {
	gorm.Model
	Name     string    `gorm:"size:40;unique;not null;comment:as billed"`
	Credit   float64   `gorm:"default:1.5;check:credit >= 0"`
	Active   bool      `gorm:"default:true"`
	Articles []Article `gorm:"constraint:OnDelete:CASCADE"`
}

type Article struct {
	ID        string `gorm:"primaryKey"`
	TeamID    uint   `gorm:"index"`
	Body      string `gorm:"index:,type:bm25"`
	V         string `gorm:"type:vector(3);index:,type:hnsw,expression:v vector_cosine_ops"`
	UpdatedAt time.Time
}

func TestGORM(t *testing.T) {
	db, err := gorm.Open(postgres.Open(serverURL(t)), &gorm.Config{TranslateError: true})
	require.NoError(t, err)
	require.NoError(t, db.AutoMigrate(&Team{}, &Article{}))
	require.True(t, db.Migrator().HasIndex(&Article{}, "idx_articles_v"))

	// The migrator changes the schema through Exec, and reads it through queries.
	var changes []string
	require.NoError(t, db.Callback().Raw().After("gorm:raw").Register("record", func(db *gorm.DB) {
		changes = append(changes, db.Statement.SQL.String())
	}))
	require.NoError(t, db.AutoMigrate(&Team{}, &Article{}))
	require.Empty(t, changes)

	teams := []Team{{Name: "first"}, {Name: "second"}}
	for _, d := range readDocs(t) {
		team := &teams[d.Tenant-1]
		team.Articles = append(team.Articles, Article{ID: d.ID, Body: d.Body, V: string(d.V)})
	}
	require.NoError(t, db.Create(&teams).Error)
	require.ErrorIs(t, db.Create(&Team{Name: "first"}).Error, gorm.ErrDuplicatedKey)
	require.NoError(t, db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&teams[0].Articles).Error)

	search := func(db *gorm.DB) []string {
		var hits []hit
		require.NoError(t, db.Scan(&hits).Error)
		return scored(hits)
	}
	nearest := db.Model(&Article{}).Select("id, v <=> ? AS score", query).Where("team_id IN ?", []uint{teams[1].ID})
	require.Equal(t, filtered, search(nearest.Order("score").Limit(5)))

	const fused = "SELECT id, score FROM articles, RRF(MATCH(body, ?), KNN(v, ?, ?))"
	undo := errors.New("undo")
	require.ErrorIs(t, db.Transaction(func(tx *gorm.DB) error {
		require.NoError(t, tx.Unscoped().Delete(&teams[0]).Error)
		require.Equal(t, []string{"C 0.016393", "D 0.016129"}, search(tx.Raw(fused, word, query, 2)))
		return undo
	}), undo)
	require.Equal(t, hybrid, search(db.Raw(fused, word, query, 2)))
}

package engine

import (
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func init() { define("next_backup_piece() bytea volatile", nextBackupPiece) }

// nextBackupPiece is what dowse backup calls, in one transaction, until it
// returns no bytes. The server thus writes no file for a client.
func nextBackupPiece(s *Session, _ []types.Value) (types.Value, error) {
	if !s.rights().Superuser {
		return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege, "must be superuser to take a backup")
	}
	if !s.tx.block {
		return types.Null, sqlerr.New(sqlerr.NoActiveSQLTransaction, "next_backup_piece can only be used in transaction blocks").
			WithHint("Use the dowse backup command.")
	}
	piece, err := s.tx.Archive().Next()
	return types.Value{Str: piece}, err
}

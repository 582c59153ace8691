package parser

// HoldsPassword reports whether the text of s may have a password in it, and so
// must not be shown or logged.
func (s Statement) HoldsPassword() bool {
	return s.Tree.GetCreateRoleStmt() != nil || s.Tree.GetAlterRoleStmt() != nil
}

package planner

// What each step costs, in about nanoseconds on warm data.
const (
	// scanRowCost is above a cached chunk's true cost, since a chunk may be cold.
	scanRowCost   = 8
	indexSeekCost = 1500
	indexRowCost  = 150
	hashBuildCost = 40
	hashProbeCost = 15
	joinPairCost  = 10
	sortRowCost   = 15  // for each row that a sort sees
	sortedRowCost = 250 // and for each that it keeps
)

func sortCost(rows, wanted float64) float64 {
	return rows*sortRowCost + min(rows, wanted)*sortedRowCost
}

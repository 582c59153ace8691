package kernel

func sumSquaredDiffs(a, b []float32) float32 { return sumSquaredDiffsGo[float32](a, b) }
func sumProducts(a, b []float32) float32     { return sumProductsGo[float32](a, b) }
func sumAbsDiffs(a, b []float32) float32     { return sumAbsDiffsGo[float32](a, b) }

func sumCosineTerms(a, b []float32) (ab, aa, bb float32) { return sumCosineTermsGo[float32](a, b) }

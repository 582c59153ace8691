package planner

// PlanObserved lets the tests, which need packages that import this one, see each pass.
var PlanObserved = plan

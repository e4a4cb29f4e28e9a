!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @generalize(%ops: !op {transform.consumed}) -> !op {
    %0 = transform.structured.generalize %ops : (!op) -> !op
    transform.yield %0 : !op
  }
  transform.named_sequence @start(%root: !op {transform.readonly}) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %g = transform.include @generalize failures(propagate) (%m) : (!op) -> !op
    transform.print %g {name = "made"} : !op
    transform.yield
  }
  transform.named_sequence @forever(%root: !op {transform.readonly}) {
    transform.include @forever failures(propagate) (%root) : (!op) -> ()
    transform.yield
  }
}

// GAP moves the second operand out of the bank group of the first.
#define GAP 256

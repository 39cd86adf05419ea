"""out = alpha op(A) op(B) + beta C, as the vendor's aclnnGemm checks it and runs it."""

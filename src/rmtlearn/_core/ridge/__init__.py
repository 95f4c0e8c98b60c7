"""Ridge regression with a free intercept, and its exact leave-one-out residuals.

All forms minimize Σ weightᵢ·‖yᵢ − Bᵀφᵢ − intercept‖² + alpha·‖B‖² for targets Y of shape (n, k).
With M the matrix that turns targets into residuals, a refit without the rows G misses them by
M_GG⁻¹(MY)_G. `groups` numbers each row's group from 0; None leaves out one row at a time. `weights`
are positive; None makes them all 1.
"""

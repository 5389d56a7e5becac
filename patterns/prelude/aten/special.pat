// Written by tests/scripts/declare_aten.py from PyTorch's schemas. Do not edit.

#[elementwise]
op aten.special_airy_ai(x: tensor)
#[elementwise]
op aten.special_bessel_j0(self: tensor)
#[elementwise]
op aten.special_bessel_j1(self: tensor)
#[elementwise]
op aten.special_bessel_y0(self: tensor)
#[elementwise]
op aten.special_bessel_y1(self: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_t(x: tensor, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_t.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_chebyshev_polynomial_t.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_u(x: tensor, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_u.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_chebyshev_polynomial_u.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_v(x: tensor, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_v.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_chebyshev_polynomial_v.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_w(x: tensor, n: tensor)
#[elementwise]
op aten.special_chebyshev_polynomial_w.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_chebyshev_polynomial_w.x_scalar(x: scalar, n: tensor)
op aten.special_digamma(self: tensor)
#[elementwise]
op aten.special_entr(self: tensor)
op aten.special_erf(self: tensor)
op aten.special_erfc(self: tensor)
#[elementwise]
op aten.special_erfcx(self: tensor)
op aten.special_erfinv(self: tensor)
op aten.special_exp2(self: tensor)
op aten.special_expit(self: tensor)
op aten.special_expm1(self: tensor)
op aten.special_gammainc(self: tensor, other: tensor)
op aten.special_gammaincc(self: tensor, other: tensor)
op aten.special_gammaln(self: tensor)
#[elementwise]
op aten.special_hermite_polynomial_h(x: tensor, n: tensor)
#[elementwise]
op aten.special_hermite_polynomial_h.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_hermite_polynomial_h.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_hermite_polynomial_he(x: tensor, n: tensor)
#[elementwise]
op aten.special_hermite_polynomial_he.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_hermite_polynomial_he.x_scalar(x: scalar, n: tensor)
op aten.special_i0(self: tensor)
#[elementwise]
op aten.special_i0e(self: tensor)
#[elementwise]
op aten.special_i1(self: tensor)
#[elementwise]
op aten.special_i1e(self: tensor)
#[elementwise]
op aten.special_laguerre_polynomial_l(x: tensor, n: tensor)
#[elementwise]
op aten.special_laguerre_polynomial_l.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_laguerre_polynomial_l.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_legendre_polynomial_p(x: tensor, n: tensor)
#[elementwise]
op aten.special_legendre_polynomial_p.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_legendre_polynomial_p.x_scalar(x: scalar, n: tensor)
op aten.special_log1p(self: tensor)
#[elementwise]
op aten.special_log_ndtr(self: tensor)
op aten.special_log_softmax(self: tensor, dim: int, dtype: dtype? = none)
op aten.special_logit(self: tensor, eps: float? = none)
op aten.special_logsumexp(self: tensor, dim: int[1], keepdim: bool = false)
#[elementwise]
op aten.special_modified_bessel_i0(self: tensor)
#[elementwise]
op aten.special_modified_bessel_i1(self: tensor)
#[elementwise]
op aten.special_modified_bessel_k0(self: tensor)
#[elementwise]
op aten.special_modified_bessel_k1(self: tensor)
op aten.special_multigammaln(self: tensor, p: int)
op aten.special_ndtr(self: tensor)
#[elementwise]
op aten.special_ndtri(self: tensor)
op aten.special_polygamma(n: int, self: tensor)
op aten.special_psi(self: tensor)
op aten.special_round(self: tensor, decimals: int = 0)
#[elementwise]
op aten.special_scaled_modified_bessel_k0(x: tensor)
#[elementwise]
op aten.special_scaled_modified_bessel_k1(x: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_t(x: tensor, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_t.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_t.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_u(x: tensor, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_u.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_u.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_v(x: tensor, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_v.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_v.x_scalar(x: scalar, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_w(x: tensor, n: tensor)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_w.n_scalar(x: tensor, n: scalar)
#[elementwise]
op aten.special_shifted_chebyshev_polynomial_w.x_scalar(x: scalar, n: tensor)
op aten.special_sinc(self: tensor)
op aten.special_softmax(self: tensor, dim: int, dtype: dtype? = none)
#[elementwise]
op aten.special_spherical_bessel_j0(x: tensor)
#[elementwise]
op aten.special_xlog1py(self: tensor, other: tensor)
#[elementwise]
op aten.special_xlog1py.other_scalar(self: tensor, other: scalar)
#[elementwise]
op aten.special_xlog1py.self_scalar(self: scalar, other: tensor)
op aten.special_xlogy(self: tensor, other: tensor)
op aten.special_xlogy.other_scalar(self: tensor, other: scalar)
op aten.special_xlogy.self_scalar(self: scalar, other: tensor)
#[elementwise]
op aten.special_zeta(self: tensor, other: tensor)
#[elementwise]
op aten.special_zeta.other_scalar(self: tensor, other: scalar)
#[elementwise]
op aten.special_zeta.self_scalar(self: scalar, other: tensor)

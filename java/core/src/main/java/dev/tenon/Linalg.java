package dev.tenon;

import java.util.List;

/**
 * Linear algebra on the matrices in the last two axes; any others are a batch.
 *
 * <p>Decompositions compute in double precision, and return the input's. For a complex matrix, read
 * "conjugate transpose" for "transpose", and "Hermitian" for "symmetric". They throw {@link
 * IllegalArgumentException} for a NaN or an infinity, and for a matrix that is singular or not
 * positive definite where that leaves no answer. The default tolerances are NumPy's: 1e-15 for
 * {@code pinv}, but at least {@code min(m, n)} times the epsilon of {@code float64}; and for {@code
 * lstsq} and {@code matrixRank} {@code max(m, n)} times the epsilon of {@code float64}. For the
 * rank of narrower floats it is the epsilon of {@code float32}.
 */
public final class Linalg {
  private Linalg() {}

  /** Returns {@code x} with {@code a @ x = b}. A {@code b} with one axis is a vector. */
  public static Tensor solve(Tensor a, Tensor b) {
    return Ops.solve(a, b);
  }

  /**
   * As {@link #solve}, for an upper triangular matrix. What lies below its diagonal is not read.
   */
  public static Tensor solveTriangular(Tensor a, Tensor b) {
    return Ops.solveTriangular(a, b, false);
  }

  /**
   * As {@link #solve}, for a lower triangular matrix, such as {@link #cholesky} gives. What lies
   * above its diagonal is not read.
   */
  public static Tensor solveTriangularLower(Tensor a, Tensor b) {
    return Ops.solveTriangular(a, b, true);
  }

  /**
   * Returns the product of so many copies of a square matrix, or for a negative power of its
   * inverse.
   */
  public static Tensor matrixPower(Tensor a, long power) {
    return Ops.matrixPower(a, power);
  }

  /** Returns the inverse. */
  public static Tensor inv(Tensor a) {
    return Ops.inv(a);
  }

  /** Returns the determinant. */
  public static Tensor det(Tensor a) {
    return Ops.det(a);
  }

  /** Returns the determinant as a sign and a logarithm, which neither overflows nor underflows. */
  public static Slogdet slogdet(Tensor a) {
    return new Slogdet(Ops.slogdet(a));
  }

  /**
   * Returns the lower triangular {@code l} with {@code l @ l.T = a}, from {@code a}'s lower
   * triangle.
   */
  public static Tensor cholesky(Tensor a) {
    return Ops.cholesky(a);
  }

  /** Returns the reduced QR decomposition: {@code q} has {@code min(m, n)} columns. */
  public static Qr qr(Tensor a) {
    return new Qr(Ops.qr(a, false));
  }

  /** Returns the complete QR decomposition: {@code q} is square. */
  public static Qr qrComplete(Tensor a) {
    return new Qr(Ops.qr(a, true));
  }

  /** Returns the full singular value decomposition: {@code u} and {@code vh} are square. */
  public static Svd svd(Tensor a) {
    return new Svd(Ops.svd(a, true));
  }

  /** Returns the singular value decomposition with only {@code min(m, n)} vectors on each side. */
  public static Svd svdReduced(Tensor a) {
    return new Svd(Ops.svd(a, false));
  }

  /** Returns the singular values, descending. */
  public static Tensor svdvals(Tensor a) {
    return Ops.svdvals(a);
  }

  /** Returns the eigenvalues and eigenvectors of a symmetric matrix, from its lower triangle. */
  public static Eigh eigh(Tensor a) {
    return new Eigh(Ops.eigh(a));
  }

  /** Returns the ascending eigenvalues of a symmetric matrix, from its lower triangle. */
  public static Tensor eigvalsh(Tensor a) {
    return Ops.eigvalsh(a);
  }

  /**
   * Returns the eigenvalues and eigenvectors of a square matrix. They are complex whatever the
   * matrix is, and in no set order.
   */
  public static Eig eig(Tensor a) {
    return new Eig(Ops.eig(a));
  }

  /** Returns the eigenvalues of a square matrix, as {@link #eig} does. */
  public static Tensor eigvals(Tensor a) {
    return Ops.eigvals(a);
  }

  /**
   * Returns the {@code x} of least norm that minimises {@code |a @ x - b|}, with the default
   * tolerance.
   */
  public static Tensor lstsq(Tensor a, Tensor b) {
    return Ops.lstsq(a, b, null);
  }

  /**
   * Returns the {@code x} of least norm that minimises {@code |a @ x - b|}. Singular values up to
   * {@code tolerance} times the greatest count as zero.
   */
  public static Tensor lstsq(Tensor a, Tensor b, double tolerance) {
    return Ops.lstsq(a, b, Checks.number(tolerance, "lstsq"));
  }

  /** Returns the pseudo-inverse, with the default tolerance. */
  public static Tensor pinv(Tensor a) {
    return Ops.pinv(a, null, null);
  }

  /**
   * Returns the pseudo-inverse. Singular values up to {@code tolerance} times the greatest count as
   * zero.
   */
  public static Tensor pinv(Tensor a, double tolerance) {
    return Ops.pinv(a, Checks.number(tolerance, "pinv"), null);
  }

  /** Returns the pseudo-inverse, with a tolerance for each matrix. They broadcast to the batch. */
  public static Tensor pinv(Tensor a, Tensor tolerances) {
    return Ops.pinv(a, null, Checks.given(tolerances, "pinv", "the tensor of tolerances"));
  }

  /** Returns the rank, as {@code int64}, with the default tolerance. */
  public static Tensor matrixRank(Tensor a) {
    return Ops.matrixRank(a, null, null);
  }

  /**
   * Returns the rank, as {@code int64}. Singular values up to {@code tolerance} times the greatest
   * count as zero.
   */
  public static Tensor matrixRank(Tensor a, double tolerance) {
    return Ops.matrixRank(a, Checks.number(tolerance, "matrixRank"), null);
  }

  /** Returns the rank, with a tolerance for each matrix. They broadcast to the batch. */
  public static Tensor matrixRank(Tensor a, Tensor tolerances) {
    return Ops.matrixRank(
        a, null, Checks.given(tolerances, "matrixRank", "the tensor of tolerances"));
  }

  /** Returns the Euclidean norm of all elements. */
  public static Tensor vectorNorm(Tensor x) {
    return vectorNorm(x, Axes.all());
  }

  /** Returns the Euclidean norm over some axes. */
  public static Tensor vectorNorm(Tensor x, Axes axes) {
    return vectorNorm(x, axes, 2);
  }

  /**
   * Returns {@code sum(|x| ^ order) ^ (1 / order)}. Order 0 counts what is not zero, and the
   * infinities give the greatest and the least magnitude.
   */
  public static Tensor vectorNorm(Tensor x, Axes axes, double order) {
    return Ops.vectorNorm(x, axes, order);
  }

  /** Returns the Frobenius norm. */
  public static Tensor matrixNorm(Tensor a) {
    return Ops.frobeniusNorm(a);
  }

  /**
   * Returns the greatest column sum (order 1), singular value (2) or row sum (infinity); for the
   * negative of those orders, the least.
   */
  public static Tensor matrixNorm(Tensor a, double order) {
    return Ops.matrixNorm(a, order);
  }

  /** Returns the sum of the singular values. */
  public static Tensor nuclearNorm(Tensor a) {
    return Ops.nuclearNorm(a);
  }

  /** Returns the sum of the main diagonal. */
  public static Tensor trace(Tensor a) {
    return trace(a, 0);
  }

  /** Returns the sum of one diagonal; a positive offset is above the main one. */
  public static Tensor trace(Tensor a, long offset) {
    return Ops.trace(a, offset);
  }

  /** Returns a view of the main diagonal. */
  public static Tensor diagonal(Tensor a) {
    return diagonal(a, 0);
  }

  /** Returns a view of one diagonal; a positive offset is above the main one. */
  public static Tensor diagonal(Tensor a, long offset) {
    return Ops.diagonal(a, offset);
  }

  /** Returns the outer product of two vectors. */
  public static Tensor outer(Tensor a, Tensor b) {
    return Ops.outer(a, b);
  }

  /** Returns cross products along the last axis, of size 3; the others broadcast. */
  public static Tensor cross(Tensor a, Tensor b) {
    return cross(a, b, -1);
  }

  /** Returns cross products along an axis of size 3; the others broadcast. */
  public static Tensor cross(Tensor a, Tensor b, int axis) {
    return Ops.cross(a, b, axis);
  }

  /** The result of {@link #slogdet}. */
  public static final class Slogdet extends Results {
    private Slogdet(List<Tensor> tensors) {
      super(tensors, "sign", "logabsdet");
    }

    /** Returns -1, 0 or 1; or for a complex matrix, 0 or a number of magnitude 1. */
    public Tensor sign() {
      return tensors.get(0);
    }

    /** Returns the natural logarithm of the magnitude. */
    public Tensor logabsdet() {
      return tensors.get(1);
    }
  }

  /** The result of {@link #qr}: {@code a = q @ r}. */
  public static final class Qr extends Results {
    private Qr(List<Tensor> tensors) {
      super(tensors, "q", "r");
    }

    /** Returns the factor with orthonormal columns. */
    public Tensor q() {
      return tensors.get(0);
    }

    /** Returns the upper triangular factor. */
    public Tensor r() {
      return tensors.get(1);
    }
  }

  /** The result of {@link #svd}: {@code a = u @ diag(s) @ vh}. */
  public static final class Svd extends Results {
    private Svd(List<Tensor> tensors) {
      super(tensors, "u", "s", "vh");
    }

    /** Returns the left singular vectors, as columns. */
    public Tensor u() {
      return tensors.get(0);
    }

    /** Returns the singular values, descending. */
    public Tensor s() {
      return tensors.get(1);
    }

    /** Returns the right singular vectors, as rows. */
    public Tensor vh() {
      return tensors.get(2);
    }
  }

  /** The result of {@link #eig}. */
  public static final class Eig extends Results {
    private Eig(List<Tensor> tensors) {
      super(tensors, "eigenvalues", "eigenvectors");
    }

    /** Returns the eigenvalues. */
    public Tensor eigenvalues() {
      return tensors.get(0);
    }

    /** Returns the unit eigenvectors, as columns. The greatest element of each is real. */
    public Tensor eigenvectors() {
      return tensors.get(1);
    }
  }

  /** The result of {@link #eigh}. */
  public static final class Eigh extends Results {
    private Eigh(List<Tensor> tensors) {
      super(tensors, "eigenvalues", "eigenvectors");
    }

    /** Returns the eigenvalues, ascending. */
    public Tensor eigenvalues() {
      return tensors.get(0);
    }

    /** Returns the unit eigenvectors, as columns. */
    public Tensor eigenvectors() {
      return tensors.get(1);
    }
  }
}

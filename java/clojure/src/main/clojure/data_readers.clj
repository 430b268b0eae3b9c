{tenon/tensor tenon.core/tensor}

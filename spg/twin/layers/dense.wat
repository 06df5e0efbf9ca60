;; A dense layer in WebAssembly SIMD that skips inputs of zero, which most are after a ReLU.
;; "npm run generate" compiles it to dense.generated.ts, and simd-network.ts lays out its memory.
;;
;; Outputs are computed in blocks of 32 floats (128 bytes), whose sums fill eight registers. A block's weights are its
;; 32 biases, and then 32 weights for each input. Each sum is taken in the order of the inputs, with no fused
;; multiply-add, so every machine gives the same bits.
(module
  (import "layer" "memory" (memory 1))

  ;; Lists a row's inputs that are not zero and not below $floor. A term takes 8 bytes: the input, and the offset of
  ;; its weights in a block. Returns the address after the last term.
  (func $listTerms (param $input i32) (param $count i32) (param $floor f32) (param $term i32) (result i32)
    (local $value f32) (local $offset i32) (local $end i32)
    (local.set $end (i32.add (local.get $input) (i32.shl (local.get $count) (i32.const 2))))
    (loop $inputs
      (local.set $value (f32.load (local.get $input)))
      (local.set $offset (i32.add (local.get $offset) (i32.const 128)))
      ;; Every input is written and only some are kept, since a branch here could not be predicted.
      (f32.store (local.get $term) (local.get $value))
      (i32.store offset=4 (local.get $term) (local.get $offset))
      (local.set $term (i32.add (local.get $term) (i32.shl
        (i32.gt_u (f32.ne (local.get $value) (f32.const 0)) (f32.lt (local.get $value) (local.get $floor)))
        (i32.const 3))))
      (br_if $inputs (i32.lt_u (local.tee $input (i32.add (local.get $input) (i32.const 4))) (local.get $end))))
    (local.get $term))

  ;; Writes one block of one row's outputs: the biases, plus each term's input times its weights.
  (func $sumBlock (param $term i32) (param $end i32) (param $block i32) (param $output i32)
    (local $input v128) (local $weights i32)
    (local $s0 v128) (local $s1 v128) (local $s2 v128) (local $s3 v128)
    (local $s4 v128) (local $s5 v128) (local $s6 v128) (local $s7 v128)
    (local.set $s0 (v128.load offset=0 (local.get $block)))
    (local.set $s1 (v128.load offset=16 (local.get $block)))
    (local.set $s2 (v128.load offset=32 (local.get $block)))
    (local.set $s3 (v128.load offset=48 (local.get $block)))
    (local.set $s4 (v128.load offset=64 (local.get $block)))
    (local.set $s5 (v128.load offset=80 (local.get $block)))
    (local.set $s6 (v128.load offset=96 (local.get $block)))
    (local.set $s7 (v128.load offset=112 (local.get $block)))
    (if (i32.lt_u (local.get $term) (local.get $end)) (then
      (loop $terms
        (local.set $input (v128.load32_splat (local.get $term)))
        (local.set $weights (i32.add (local.get $block) (i32.load offset=4 (local.get $term))))
        (local.set $s0 (f32x4.add (local.get $s0) (f32x4.mul (local.get $input) (v128.load offset=0 (local.get $weights)))))
        (local.set $s1 (f32x4.add (local.get $s1) (f32x4.mul (local.get $input) (v128.load offset=16 (local.get $weights)))))
        (local.set $s2 (f32x4.add (local.get $s2) (f32x4.mul (local.get $input) (v128.load offset=32 (local.get $weights)))))
        (local.set $s3 (f32x4.add (local.get $s3) (f32x4.mul (local.get $input) (v128.load offset=48 (local.get $weights)))))
        (local.set $s4 (f32x4.add (local.get $s4) (f32x4.mul (local.get $input) (v128.load offset=64 (local.get $weights)))))
        (local.set $s5 (f32x4.add (local.get $s5) (f32x4.mul (local.get $input) (v128.load offset=80 (local.get $weights)))))
        (local.set $s6 (f32x4.add (local.get $s6) (f32x4.mul (local.get $input) (v128.load offset=96 (local.get $weights)))))
        (local.set $s7 (f32x4.add (local.get $s7) (f32x4.mul (local.get $input) (v128.load offset=112 (local.get $weights)))))
        (br_if $terms (i32.lt_u (local.tee $term (i32.add (local.get $term) (i32.const 8))) (local.get $end))))))
    (v128.store offset=0 (local.get $output) (local.get $s0))
    (v128.store offset=16 (local.get $output) (local.get $s1))
    (v128.store offset=32 (local.get $output) (local.get $s2))
    (v128.store offset=48 (local.get $output) (local.get $s3))
    (v128.store offset=64 (local.get $output) (local.get $s4))
    (v128.store offset=80 (local.get $output) (local.get $s5))
    (v128.store offset=96 (local.get $output) (local.get $s6))
    (v128.store offset=112 (local.get $output) (local.get $s7)))

  ;; Replaces each of $rows rows of inputs, which lie $rowBytes apart, by its outputs. A $floor of 0 applies a ReLU to
  ;; the inputs first. $scratch has room for $rows + 1 addresses, and then for a term for every input.
  (func (export "dense")
    (param $values i32) (param $rows i32) (param $rowBytes i32) (param $inputs i32) (param $floor f32)
    (param $block i32) (param $blocks i32) (param $scratch i32)
    (local $row i32) (local $bounds i32)
    ;; Row r's terms lie between the addresses r and r + 1.
    (i32.store (local.get $scratch)
      (i32.add (local.get $scratch) (i32.shl (i32.add (local.get $rows) (i32.const 1)) (i32.const 3))))
    (loop $listRows
      (local.set $bounds (i32.add (local.get $scratch) (i32.shl (local.get $row) (i32.const 2))))
      (i32.store offset=4 (local.get $bounds) (call $listTerms
        (i32.add (local.get $values) (i32.mul (local.get $row) (local.get $rowBytes)))
        (local.get $inputs) (local.get $floor) (i32.load (local.get $bounds))))
      (br_if $listRows (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (local.get $rows))))
    ;; All rows take their turn at one block, while its weights are in the nearest cache.
    (loop $eachBlock
      (local.set $row (i32.const 0))
      (loop $sumRows
        (local.set $bounds (i32.add (local.get $scratch) (i32.shl (local.get $row) (i32.const 2))))
        (call $sumBlock (i32.load (local.get $bounds)) (i32.load offset=4 (local.get $bounds)) (local.get $block)
          (i32.add (local.get $values) (i32.mul (local.get $row) (local.get $rowBytes))))
        (br_if $sumRows (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (local.get $rows))))
      (local.set $values (i32.add (local.get $values) (i32.const 128)))
      (local.set $block (i32.add (local.get $block) (i32.shl (i32.add (local.get $inputs) (i32.const 1)) (i32.const 7))))
      (br_if $eachBlock (local.tee $blocks (i32.sub (local.get $blocks) (i32.const 1)))))))

;; A dense layer in WebAssembly SIMD that skips inputs of zero, which most are after a ReLU.
;; "npm run generate" compiles it to dense.generated.ts, and simd-network.ts lays out its memory.
;;
;; Outputs are computed in blocks of 32 floats (128 bytes), whose sums fill eight registers. A block's weights are its
;; 32 biases, and then 32 weights for each input. Each sum is taken in the order of the inputs, with no fused
;; multiply-add, so every machine gives the same bits.
(module
  (import "layer" "memory" (memory 1))

  ;; Adds the floats from $from on, $bytes of them, to those from $to on.
  (func (export "addVector") (param $to i32) (param $from i32) (param $bytes i32)
    (loop $fours
      (if (i32.ge_u (local.get $bytes) (i32.const 16)) (then
        (v128.store (local.get $to) (f32x4.add (v128.load (local.get $to)) (v128.load (local.get $from))))
        (local.set $to (i32.add (local.get $to) (i32.const 16)))
        (local.set $from (i32.add (local.get $from) (i32.const 16)))
        (local.set $bytes (i32.sub (local.get $bytes) (i32.const 16)))
        (br $fours))))
    (loop $rest
      (if (local.get $bytes) (then
        (f32.store (local.get $to) (f32.add (f32.load (local.get $to)) (f32.load (local.get $from))))
        (local.set $to (i32.add (local.get $to) (i32.const 4)))
        (local.set $from (i32.add (local.get $from) (i32.const 4)))
        (local.set $bytes (i32.sub (local.get $bytes) (i32.const 4)))
        (br $rest)))))

  ;; Lists the inputs of a row that are not zero, once $origin is subtracted and they are raised to $floor. A term takes
  ;; 8 bytes: the input, and the offset of its weights in a block. Returns the address after the last term.
  (func $listTerms
    (param $input i32) (param $origin i32) (param $count i32) (param $floor f32) (param $term i32) (result i32)
    (local $values v128) (local $offsets v128) (local $pair v128) (local $kept i32)
    (local $floors v128) (local $lastOffsets v128)
    (local.set $floors (f32x4.splat (local.get $floor)))
    (local.set $offsets (v128.const i32x4 128 256 384 512))
    (local.set $lastOffsets (i32x4.splat (i32.shl (local.get $count) (i32.const 7))))
    (loop $fours
      (local.set $values (f32x4.pmax
        (f32x4.sub (v128.load (local.get $input)) (v128.load (local.get $origin))) (local.get $floors)))
      (local.set $kept (i32x4.bitmask (v128.andnot
        (f32x4.ne (local.get $values) (v128.const f32x4 0 0 0 0))
        (i32x4.gt_s (local.get $offsets) (local.get $lastOffsets)))))
      ;; Each of the four terms is written, and the next overwrites it unless it is kept. Branches would be mispredicted.
      (local.set $pair (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $values) (local.get $offsets)))
      (v128.store64_lane 0 (local.get $term) (local.get $pair))
      (local.set $term (i32.add (local.get $term) (i32.and (i32.shl (local.get $kept) (i32.const 3)) (i32.const 8))))
      (v128.store64_lane 1 (local.get $term) (local.get $pair))
      (local.set $term (i32.add (local.get $term) (i32.and (i32.shl (local.get $kept) (i32.const 2)) (i32.const 8))))
      (local.set $pair
        (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $values) (local.get $offsets)))
      (v128.store64_lane 0 (local.get $term) (local.get $pair))
      (local.set $term (i32.add (local.get $term) (i32.and (i32.shl (local.get $kept) (i32.const 1)) (i32.const 8))))
      (v128.store64_lane 1 (local.get $term) (local.get $pair))
      (local.set $term (i32.add (local.get $term) (i32.and (local.get $kept) (i32.const 8))))
      (local.set $offsets (i32x4.add (local.get $offsets) (v128.const i32x4 512 512 512 512)))
      (local.set $input (i32.add (local.get $input) (i32.const 16)))
      (local.set $origin (i32.add (local.get $origin) (i32.const 16)))
      (br_if $fours (i32.gt_s (local.tee $count (i32.sub (local.get $count) (i32.const 4))) (i32.const 0))))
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

  ;; Replaces each of $rows rows of inputs, which lie $rowBytes apart, by its outputs. The row at $origin is subtracted
  ;; from the inputs first, and a $floor of 0 applies a ReLU to them. $scratch has room for $rows + 1 addresses, and then
  ;; for a term for every input.
  (func (export "dense")
    (param $values i32) (param $rows i32) (param $rowBytes i32) (param $origin i32) (param $inputs i32)
    (param $floor f32) (param $block i32) (param $blocks i32) (param $scratch i32)
    (local $row i32) (local $bounds i32)
    ;; Row r's terms lie between the addresses r and r + 1.
    (i32.store (local.get $scratch)
      (i32.add (local.get $scratch) (i32.shl (i32.add (local.get $rows) (i32.const 1)) (i32.const 3))))
    (loop $listRows
      (local.set $bounds (i32.add (local.get $scratch) (i32.shl (local.get $row) (i32.const 2))))
      (i32.store offset=4 (local.get $bounds) (call $listTerms
        (i32.add (local.get $values) (i32.mul (local.get $row) (local.get $rowBytes)))
        (local.get $origin) (local.get $inputs) (local.get $floor) (i32.load (local.get $bounds))))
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

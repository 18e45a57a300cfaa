//! Seeded random ground terms of the theories beyond strings, over the corner values of each sort.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// Each operator with a letter for each argument, and one for the result after a colon. `V` is a bit-vector of
/// `{w}` bits, `F` a float of `{e}` and `{s}` bits, `M` a rounding mode, `Q` a real, `A` an array from two bits
/// to `V`, `K` such an index, and `W` the `{t}` bits of a float. A result `?` has none of these sorts.
const OPERATORS: &str = "\
    bvnot V:V,bvneg V:V,bvand VVV:V,bvor VV:V,bvxor VV:V,bvnand VV:V,bvnor VV:V,bvxnor VV:V,bvadd VVV:V,bvsub VV:V,\
    bvmul VV:V,bvudiv VV:V,bvurem VV:V,bvsdiv VV:V,bvsrem VV:V,bvsmod VV:V,bvshl VV:V,bvlshr VV:V,bvashr VV:V,\
    (_ rotate_left 3) V:V,(_ rotate_right 70) V:V,concat VKV:?,(_ extract 0 0) V:?,(_ extract {h} {l}) V:?,\
    (_ zero_extend 5) V:?,(_ sign_extend 5) V:?,(_ repeat 3) V:?,bvcomp VV:?,bvult VV:B,bvule VV:B,bvugt VV:B,\
    bvuge VV:B,bvslt VV:B,bvsle VV:B,bvsgt VV:B,bvsge VV:B,bv2nat V:I,(_ int2bv {w}) I:V,\
    + QQQ:Q,- Q:Q,- QQ:Q,* QQ:Q,/ QQ:Q,to_real I:Q,to_int Q:I,is_int Q:B,< QQ:B,<= QQQ:B,> QQ:B,>= QQ:B,= QQ:B,\
    div II:I,mod II:I,abs I:I,\
    select AK:V,store AKV:A,store AKV:A,= AA:B,distinct AAA:B,\
    fp.abs F:F,fp.neg F:F,fp.add MFF:F,fp.sub MFF:F,fp.mul MFF:F,fp.div MFF:F,fp.fma MFFF:F,fp.sqrt MF:F,\
    fp.rem FF:F,fp.roundToIntegral MF:F,fp.min FF:F,fp.max FF:F,fp.leq FF:B,fp.lt FFF:B,fp.geq FF:B,fp.gt FF:B,\
    fp.eq FF:B,= FF:B,fp.isNormal F:B,fp.isSubnormal F:B,fp.isZero F:B,fp.isInfinite F:B,fp.isNaN F:B,\
    fp.isNegative F:B,fp.isPositive F:B,(_ to_fp {e} {s}) W:F,(_ to_fp {e} {s}) MQ:F,(_ to_fp {e} {s}) MV:F,\
    (_ to_fp 4 6) MF:?,(_ to_fp 11 53) MF:?,(_ to_fp_unsigned {e} {s}) MV:F,(_ fp.to_ubv 9) MF:?,\
    (_ fp.to_sbv 9) MF:?,fp.to_real F:Q";

struct Generator {
    random: ChaCha8Rng,
    width: usize,
    format: [usize; 2],
}

/// `rounds` terms for each operator, each with the name of that operator.
pub fn ground_terms(rounds: u64) -> Vec<(&'static str, String)> {
    let mut terms = Vec::new();
    for (operator, stream) in OPERATORS.split(',').zip(0..) {
        for seed in 0..rounds {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(stream);
            let width = *[2, 4, 8, 64, 72].choose(&mut random).unwrap();
            let format = *[[3, 5], [5, 11], [8, 24], [11, 53]].choose(&mut random).unwrap();
            terms.push((operator, Generator { random, width, format }.application(operator, 1)));
        }
    }
    terms
}

impl Generator {
    fn application(&mut self, operator: &str, depth: usize) -> String {
        let (head, sorts) = operator.rsplit_once(' ').unwrap();
        let [exponent, significand] = self.format;
        let numbers = [
            ("{w}", self.width),
            ("{h}", self.width - 1),
            ("{l}", self.width / 2),
            ("{e}", exponent),
            ("{s}", significand),
        ];
        let head = numbers
            .iter()
            .fold(head.to_owned(), |head, (mark, number)| head.replace(mark, &number.to_string()));
        let arguments: Vec<String> =
            sorts.split(':').next().unwrap().chars().map(|sort| self.term(sort, depth)).collect();
        format!("({head} {})", arguments.join(" "))
    }

    fn term(&mut self, sort: char, depth: usize) -> String {
        let operators: Vec<&str> = OPERATORS.split(',').filter(|operator| operator.ends_with(sort)).collect();
        if depth > 0
            && self.random.random_bool(0.2)
            && let Some(operator) = operators.choose(&mut self.random)
        {
            return self.application(operator, depth - 1);
        }
        let [exponent, significand] = self.format;
        match sort {
            'V' => self.bits(self.width),
            'K' => self.bits(2),
            'W' => self.bits(exponent + significand),
            'F' => format!("(fp {} {} {})", self.bits(1), self.bits(exponent), self.bits(significand - 1)),
            'M' => {
                self.pick("RNE,RNA,RTP,RTN,RTZ,roundNearestTiesToEven,roundNearestTiesToAway,roundTowardZero")
            }
            'I' => self.pick("0,1,(- 1),7,(- 7),2,(- 2),256,18446744073709551617"),
            'Q' => self.pick(
                "0.0,1.0,(- 1.0),0.1,2.5,(- 2.5),(/ 1.0 3.0),65520.0,0.00000003,(- 0.00000001),16777217.0",
            ),
            _ => {
                let width = self.width;
                let constant =
                    format!("((as const (Array (_ BitVec 2) (_ BitVec {width}))) {})", self.bits(width));
                let stores = self.random.random_range(0..6);
                (0..stores)
                    .fold(constant, |array, _| format!("(store {array} {} (_ bv0 {width}))", self.bits(2)))
            }
        }
    }

    fn pick(&mut self, choices: &str) -> String {
        choices.split(',').collect::<Vec<_>>().choose(&mut self.random).copied().unwrap().into()
    }

    /// Mostly zero, one, all ones, or the least or the greatest signed number.
    fn bits(&mut self, width: usize) -> String {
        let kind = self.random.random_range(0..9);
        let mut bit = |position: usize| match kind {
            0 => false,
            1 => true,
            2 => position == width - 1,
            3 => position == 0,
            4 => position != 0,
            5 => position + 3 >= width && self.random.random(),
            _ => self.random.random(),
        };
        format!("#b{}", (0..width).map(|position| if bit(position) { '1' } else { '0' }).collect::<String>())
    }
}

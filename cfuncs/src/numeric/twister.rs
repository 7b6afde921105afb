//! The Mersenne Twister (MT19937), seeded and scaled so that a seed gives the numbers that it gives in CRuby.

use lazuli_text::big::{BigUint, Magnitude};

pub const WORDS: usize = 624;
const MIDDLE: usize = 397;

#[derive(Clone, PartialEq)]
pub struct Twister {
    pub state: Box<[u32; WORDS]>,
    /// How many words of the state have been given out.
    pub used: usize,
}

impl Twister {
    pub fn new(seed: &BigUint) -> Twister {
        let mut key = seed.to_u32_digits();
        // A leading word of one only serves to keep the zeros after it.
        let is_long = key.len() > 1;
        key.pop_if(|last| is_long && *last == 1);
        let mut state = Box::new([0; WORDS]);
        state[0] = if is_long { 19_650_218 } else { key.first().copied().unwrap_or(0) };
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        if is_long {
            let mut places = (1..WORDS).cycle();
            let mut stir = |factor: u32, addend: &dyn Fn(u32) -> u32| {
                let at = places.next().unwrap_or(1);
                state[at] = (state[at] ^ spread(state[at - 1], factor)).wrapping_add(addend(at as u32));
                if at == WORDS - 1 {
                    state[0] = state[at];
                }
            };
            for (index, word) in key.iter().enumerate().cycle().take(key.len().max(WORDS)) {
                stir(1_664_525, &|_| word.wrapping_add(index as u32));
            }
            (1..WORDS).for_each(|_| stir(1_566_083_941, &u32::wrapping_neg));
            state[0] = 1 << 31;
        }
        Twister { state, used: WORDS }
    }

    #[inline(never)]
    fn twist(&mut self) {
        let state = &mut *self.state;
        let mut renew = |at: usize, next: usize, far: usize| {
            let joined = state[at] & 0x8000_0000 | state[next] & 0x7fff_ffff;
            state[at] = state[far] ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        };
        // Without a remainder in them, the loops become vector instructions.
        (0..WORDS - MIDDLE).for_each(|at| renew(at, at + 1, at + MIDDLE));
        (WORDS - MIDDLE..WORDS - 1).for_each(|at| renew(at, at + 1, at + MIDDLE - WORDS));
        renew(WORDS - 1, 0, MIDDLE - 1);
        self.used = 0;
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        if self.used >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.used];
        self.used += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// A number from zero to `limit`, which is not zero.
    #[inline]
    pub fn up_to(&mut self, limit: u32) -> u32 {
        loop {
            let word = self.word() & u32::MAX >> limit.leading_zeros();
            if word <= limit {
                return word;
            }
        }
    }
}

fn spread(word: u32, factor: u32) -> u32 {
    (word ^ word >> 30).wrapping_mul(factor)
}

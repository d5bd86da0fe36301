//! The prices of European options. Ordinary Rust functions on expressions are inlined.

use std::f32::consts::FRAC_1_SQRT_2;

use kenaz::{Element, Expr, Vector};

#[derive(Clone, Copy, Debug, Element)]
pub struct Contract {
    pub spot: f32,
    pub strike: f32,
    pub years: f32,
    pub volatility: f32,
}

fn normal_cdf(x: Expr<f32>) -> Expr<f32> {
    0.5 * (-x * FRAC_1_SQRT_2).erfc()
}

/// The price of a call and of a put.
fn price(rate: Expr<f32>, contract: ContractExpr) -> (Expr<f32>, Expr<f32>) {
    let ContractExpr { spot, strike, years, volatility } = contract;
    let spread = volatility * years.sqrt();
    let d1 = ((spot / strike).ln() + rate * years) / spread + spread / 2.0;
    let discounted = strike * (-rate * years).exp();
    let call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    (call, call - spot + discounted)
}

pub fn prices(rate: Expr<f32>, contracts: Vector<Contract>) -> (Vector<f32>, Vector<f32>) {
    contracts.map(|contract| price(rate, contract)).unzip()
}

fn main() -> kenaz::Result<()> {
    let contracts = [90.0, 100.0, 110.0].map(|strike| Contract {
        spot: 100.0,
        strike,
        years: 1.0,
        volatility: 0.2,
    });
    let (calls, puts) = kenaz::compile(prices)?.call(0.05, contracts)?;
    for ((contract, call), put) in contracts.iter().zip(calls.as_slice()?).zip(puts.as_slice()?) {
        println!("strike {:3}: call {call:5.2}, put {put:5.2}", contract.strike);
    }
    Ok(())
}
